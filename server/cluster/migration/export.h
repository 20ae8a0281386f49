#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "protocol/request_parser.h"
#include "server/cluster/migration/snapshot_sender.h"
#include "server/cluster/migration/task.h"
#include "server/cluster/parts.h"
#include "server/persistence/snapshots.h"

namespace aerie::cluster {

// The source's side of a task. It moves the task's state on, up to `stream_eof`, from when writes are paused
// for as long as it lives.
class Export final : private PropagationSink {
 public:
  // `session` has asked for the slots, and is sent the writes to them.
  Export(const Parts& parts, MigrationTask& task, const Session& session);
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export();

  // The result must last until that session has finished.
  std::shared_ptr<SnapshotSender> send_snapshot_to(Session& session);
  void acknowledge(const Session& session, std::int64_t applied);
  // Throws a std::runtime_error with the cause if the task has failed.
  void advance();

 private:
  using State = MigrationTask::State;

  PropagateTo targets() const override { return PropagateTo::all; }
  void feed(int db, std::string_view command) override;
  void note_gap() override { error_ = "a write could not be passed on"; }

  bool concerns_task(std::string_view command);
  void send(std::string_view bytes);
  void advance_snapshot();
  void hand_over();
  void enter(State state);
  std::chrono::milliseconds time_in_state() const;

  const Parts& parts_;
  MigrationTask& task_;
  std::uint64_t stream_session_;
  std::uint64_t snapshot_session_ = 0;
  std::shared_ptr<SnapshotPipe> pipe_;
  std::shared_ptr<SnapshotSender> sender_;
  Snapshots::Ticket ticket_{};
  protocol::ArgumentList words_;
  // Bytes of the stream.
  std::int64_t sent_ = 0;
  std::optional<std::int64_t> applied_;
  Clock::Steady entered_state_;
  std::string error_;
};

}  // namespace aerie::cluster

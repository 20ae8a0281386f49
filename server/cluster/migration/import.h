#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "server/cluster/migration/import_session.h"
#include "server/cluster/migration/task.h"

namespace aerie::cluster {

// One attempt to fetch a task's slots. It moves the task's state on, up to `takeover`.
class Import {
 public:
  // Neither this nor the destructor may run during a command.
  Import(const Parts& parts, MigrationTask& task, Resolver& resolver, const HostAndPort& source,
         std::string secret);

  // Throws a std::exception with the cause if the attempt has failed.
  void advance(Clock::Steady deadline);
  bool has_backlog() const { return has_backlog_ && !session_.is_held(); }

  bool is_its(const Session& session) const { return session_.is(session); }
  void note_end_of_snapshot() { has_snapshot_ = true; }
  void note_end_of_stream() { has_stream_ = true; }

 private:
  using State = MigrationTask::State;

  void shake_hands();
  void open_snapshot_link();
  void buffer_stream();
  void apply_snapshot(Clock::Steady deadline);
  void apply_stream(Clock::Steady deadline);
  bool fetch_stream();
  void acknowledge();
  void check_for_stall();

  const Parts& parts_;
  MigrationTask& task_;
  std::string host_;
  std::shared_ptr<const Resolver::Answer> addresses_;
  std::string secret_;
  ReplicationCounters traffic_;
  PrimaryLink stream_link_;
  std::optional<PrimaryLink> snapshot_link_;
  ImportSession session_;
  // How many of the snapshot link's two requests have been sent.
  int snapshot_requests_ = 0;
  // The writes that have come and wait their turn. In one piece, a lot of them would take long to move.
  std::deque<std::string> buffered_;
  std::size_t buffered_bytes_ = 0;
  InputBuffer stream_;
  std::int64_t applied_ = 0;
  std::int64_t acknowledged_ = -1;
  Clock::Steady last_acknowledgement_;
  Clock::Steady last_progress_;
  bool has_snapshot_ = false;
  bool has_stream_ = false;
  bool has_backlog_ = false;
};

}  // namespace aerie::cluster

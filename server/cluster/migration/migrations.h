#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/cluster/gossip/member.h"
#include "server/cluster/migration/task.h"
#include "server/cluster/parts.h"
#include "server/net/resolver.h"

// Redis's atomic slot migration. The destination dials the source twice, as an internal client:
//
//   the stream     SYNCSLOTS CONF NODE-ID, SYNC  ->    <- each later write to the slots
//   the snapshot   SYNCSLOTS RDBCHANNEL          ->    <- the slots' keys as commands, SNAPSHOT-EOF
//   the stream     SYNCSLOTS ACK                 ->    <- STREAM-EOF, once little is left and writes are
//   paused
//
// The destination then claims the slots on the bus under a new epoch, and the source drops their keys. Until
// then the source serves them, and the destination hides what it has. An Import is the one side, an Export
// the other.
namespace aerie::cluster {

class Export;
class Import;
class SnapshotSender;

// This node's tasks, of which one runs at a time. What takes a session or a user's words fails as a command
// does.
class Migrations final : private ChangeObserver, private SessionObserver {
 public:
  Migrations(const Parts& parts, Topology& topology, Member& member);
  Migrations(const Migrations&) = delete;
  Migrations& operator=(const Migrations&) = delete;
  ~Migrations();

  // Gives the task's ID.
  std::string start_import(const SlotSet& slots);
  // False if none is running.
  bool cancel(std::string_view cause);
  const MigrationTask* current() const { return current_ ? &*current_ : nullptr; }
  // The destination may take over at any moment, so calling it off here would lose the writes that followed.
  bool is_handing_over() const { return current_ && current_->state == MigrationTask::State::stream_eof; }
  // The latest first.
  std::vector<const MigrationTask*> all() const;
  // Whether this node, or its primary, is importing it.
  bool is_incoming(Slot slot) const;

  // For CLUSTER SYNCSLOTS.
  void note_node_of(const Session& session, const NodeId& node) { node_by_session_[session.id] = node; }
  void start_export(const Session& session, std::string_view id, const SlotSet& slots);
  void send_snapshot(Session& session, std::string_view id);
  void acknowledge(const Session& session, std::int64_t applied);
  void note_end_of_snapshot(const Session& session);
  void note_end_of_stream(const Session& session);
  void note_primarys_task(std::string_view text) {
    primarys_import_ = MigrationTask::incoming_slots_in(text);
  }

  // At the end of each turn. `busy` is as for Replication.
  void advance(std::chrono::nanoseconds busy) {
    if (current_ || ended_import_) advance_task(busy);
  }
  bool has_backlog() const;
  void on_topology_change();

 private:
  using State = MigrationTask::State;

  void on_change(const Change& /*change*/) override {}
  void before_flush(std::optional<int> /*db*/) override { was_flushed_ = true; }
  void on_finish(Session& session) override;

  bool is_importing() const { return current_ && current_->operation == MigrationTask::Operation::import; }
  void require_stable_slots() const;
  Import& import_of(const Session& session) const;
  void begin(MigrationTask task);
  void advance_task(std::chrono::nanoseconds busy);
  void advance_import(MigrationTask& task, Clock::Steady deadline);
  void take_over(const MigrationTask& task);
  void end_attempt(State state, std::string_view cause);
  void archive();
  void tell_replicas(const MigrationTask& task);

  const Parts& parts_;
  Topology& topology_;
  Member& member_;
  Resolver resolver_;
  std::optional<MigrationTask> current_;
  std::deque<MigrationTask> archive_;
  std::map<std::uint64_t, NodeId> node_by_session_;
  std::map<std::uint64_t, std::shared_ptr<SnapshotSender>> sender_by_session_;
  std::unique_ptr<Import> import_;
  // One that a command has ended lasts until the end of the turn.
  std::unique_ptr<Import> ended_import_;
  std::unique_ptr<Export> export_;
  Clock::Steady next_attempt_;
  Clock::Steady last_told_;
  bool was_flushed_ = false;
  // What a replica must drop if it is promoted before its primary has taken them over.
  SlotSet primarys_import_;
};

}  // namespace aerie::cluster

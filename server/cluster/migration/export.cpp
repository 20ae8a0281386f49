#include "server/cluster/migration/export.h"

#include <stdexcept>

#include "server/cluster/router.h"
#include "server/command/renaming.h"
#include "server/persistence/persistence.h"

namespace aerie::cluster {

using namespace std::chrono_literals;

Export::Export(const Parts& parts, MigrationTask& task, const Session& session)
    : parts_(parts), task_(task), stream_session_(session.id) {
  enter(State::wait_rdbchannel);
}

Export::~Export() {
  parts_.propagator.sinks.remove(*this);
  parts_.persistence.snapshots.cancel(ticket_);
  if (sender_) sender_->stop();
  for (const std::uint64_t id : {stream_session_, snapshot_session_}) {
    if (Session* session = parts_.sessions.find(id)) session->end(Session::Ending::now);
  }
  if (!parts_.pause.is_on(Pause::Cause::slot_handover)) return;
  task_.write_pause = time_in_state();
  parts_.pause.end(Pause::Cause::slot_handover);
}

std::shared_ptr<SnapshotSender> Export::send_snapshot_to(Session& session) {
  pipe_ = std::make_shared<SnapshotPipe>(parts_.persistence.disk().worker, SnapshotPipe::Trailer::none);
  sender_ = std::make_shared<SnapshotSender>(pipe_, parts_.scripting, parts_.clock);
  snapshot_session_ = session.id;
  const auto start_stream = [this](AuxFields& /*fields*/) {
    parts_.propagator.sinks.add(*this);
    enter(State::send_bulk_and_stream);
  };
  ticket_ = parts_.persistence.snapshots.request({.pipe = pipe_,
                                                  .slots = task_.slots,
                                                  .encoder = std::make_shared<CommandEncoder>(),
                                                  .at_instant = start_stream});
  enter(State::wait_bgsave_start);
  return sender_;
}

void Export::acknowledge(const Session& session, std::int64_t applied) {
  if (session.id == stream_session_ && applied >= 0 && applied <= sent_) applied_ = applied;
}

void Export::feed(int /*db*/, std::string_view command) {
  if (concerns_task(command)) send(command);
}

// A propagated command has the keys of one slot at most.
bool Export::concerns_task(std::string_view command) {
  words_.clear();
  protocol::RequestParser().parse(command, words_, {.max_bulk_length = SIZE_MAX});
  const Arguments words = words_.slice(0, words_.size());
  const Command* found = find_despite_renaming(parts_.engine.table(), words);
  invariant(found != nullptr, "only known commands are propagated");
  std::optional<Slot> slot;
  for_each_key(*found, words, [&](std::string_view key, bool is_key) {
    if (is_key && !slot) slot = slot_of(key);
  });
  return slot && task_.slots.contains(*slot);
}

void Export::send(std::string_view bytes) {
  sent_ += std::ssize(bytes);
  if (Session* session = parts_.sessions.find(stream_session_))
    session->push([bytes](ReplyWriter& writer) { writer.raw(bytes); });
}

void Export::advance() {
  const Settings& settings = parts_.settings;
  if (task_.state == State::stream_eof) {
    if (time_in_state() <= settings.cluster_slot_migration_write_pause_timeout) return;
    throw std::runtime_error(
        "the destination has not taken over within cluster-slot-migration-write-pause-timeout");
  }
  if (!error_.empty()) throw std::runtime_error(error_);
  if (!parts_.sessions.find(stream_session_))
    throw std::runtime_error("the destination's connection has been closed");
  if (task_.state == State::wait_rdbchannel) {
    if (time_in_state() <= settings.repl_timeout) return;
    throw std::runtime_error("the destination has not asked for the snapshot within repl-timeout");
  }
  if (task_.state != State::send_stream) advance_snapshot();
  if (task_.state != State::send_stream) return;
  if (applied_ &&
      std::cmp_less_equal(sent_ - *applied_, settings.cluster_slot_migration_handoff_max_lag_bytes))
    return hand_over();
  if (time_in_state() > settings.cluster_slot_migration_sync_buffer_drain_timeout)
    throw std::runtime_error("the destination does not catch up with the writes");
}

void Export::advance_snapshot() {
  if (sender_->is_finished()) return enter(State::send_stream);
  if (pipe_->has_failed()) throw std::runtime_error("the snapshot has failed: " + pipe_->error());
  const Session* session = parts_.sessions.find(snapshot_session_);
  if (!session) throw std::runtime_error("the snapshot's connection has been closed");
  // Writers do not wait for a destination that has stopped reading.
  const std::chrono::seconds patience =
      parts_.persistence.snapshots.is_slowing_writes() ? 1s : parts_.settings.repl_timeout;
  if (sender_->stalled_for() > patience)
    throw std::runtime_error("the destination does not read the snapshot");
  if (!sender_->empty()) session->link->flush_soon();
}

void Export::hand_over() {
  parts_.pause.begin(Pause::Cause::slot_handover, Pause::Extent::writes);
  send(protocol::encode_command({"CLUSTER", "SYNCSLOTS", "STREAM-EOF"}));
  enter(State::stream_eof);
}

void Export::enter(State state) {
  task_.state = state;
  entered_state_ = parts_.clock.steady();
}

std::chrono::milliseconds Export::time_in_state() const {
  return std::chrono::floor<std::chrono::milliseconds>(parts_.clock.steady() - entered_state_);
}

}  // namespace aerie::cluster

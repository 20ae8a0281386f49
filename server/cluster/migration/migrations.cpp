#include "server/cluster/migration/migrations.h"

#include <algorithm>
#include <utility>

#include "server/cluster/migration/export.h"
#include "server/cluster/migration/import.h"
#include "server/cluster/trim.h"
#include "server/process/log.h"

namespace aerie::cluster {
namespace {

using namespace std::chrono_literals;
using Operation = MigrationTask::Operation;

// The one node that has all of them, or null.
const Node* sole_owner_of(const SlotSet& slots, const Topology& topology) {
  const Node* owner = topology.owner(*slots.begin());
  for (const Slot slot : slots) {
    if (topology.owner(slot) != owner) return nullptr;
  }
  return owner;
}

}  // namespace

Migrations::Migrations(const Parts& parts, Topology& topology, Member& member)
    : parts_(parts), topology_(topology), member_(member), resolver_(parts.loop) {
  parts.sessions.observers.add(*this);
}

Migrations::~Migrations() {
  parts_.sessions.observers.remove(*this);
  parts_.dataset.observers.remove(*this);
}

void Migrations::require_stable_slots() const {
  if (!topology_.myself().is_primary()) fail("ERR slot migration not allowed on replica.");
  if (!topology_.migrating.empty() || !topology_.importing.empty())
    fail("ERR all slot states must be STABLE to start a slot migration task.");
}

std::string Migrations::start_import(const SlotSet& slots) {
  require_stable_slots();
  if (is_importing() && !(current_->slots & slots).empty())
    fail("ERR overlapping import exists for slot range: " + (current_->slots & slots).text());
  for (const Slot slot : slots) {
    if (!topology_.owner(slot)) fail("ERR slot has no owner: " + std::to_string(slot));
  }
  const Node* source = sole_owner_of(slots, topology_);
  if (!source) fail("ERR slots belong to different source nodes");
  if (source == &topology_.myself()) fail("ERR this node is already the owner of the slot range");
  if (current_ && current_->state != State::failed) fail("ERR another ASM task is already in progress");
  cancel("a new import");
  std::string id = random_hex(NodeId::length);
  begin({.id = id,
         .operation = Operation::import,
         .slots = slots,
         .source = source->id,
         .destination = topology_.myself().id});
  next_attempt_ = {};
  return id;
}

void Migrations::start_export(const Session& session, std::string_view id, const SlotSet& slots) {
  require_stable_slots();
  if (sole_owner_of(slots, topology_) != &topology_.myself())
    fail("ERR This node is not the owner of the slots");
  const auto destination = node_by_session_.find(session.id);
  if (destination == node_by_session_.end())
    fail("ERR Unknown destination node: send CLUSTER SYNCSLOTS CONF NODE-ID first");
  if (!NodeId::parse(id)) fail("ERR Invalid task id");
  // The destination has given the last attempt up, though this node may not have heard yet.
  if (export_ && current_->id == id) end_attempt(State::failed, "the destination has started again");
  if (current_ && current_->state != State::failed) fail("ERR Another ASM task is already in progress");
  cancel("a new migration");

  MigrationTask task{.id = std::string(id),
                     .operation = Operation::migrate,
                     .slots = slots,
                     .source = topology_.myself().id,
                     .destination = destination->second,
                     .started = parts_.clock.now()};
  if (!archive_.empty() && archive_.front().id == id && archive_.front().state == State::failed) {
    task.retries = archive_.front().retries + 1;
    archive_.pop_front();
  }
  begin(std::move(task));
  export_ = std::make_unique<Export>(parts_, current_.value(), session);
  tell_replicas(current_.value());
}

void Migrations::begin(MigrationTask task) {
  log::notice("Slot migration {} begins: {} of {}, from {} to {}", task.id, task.operation_name(),
              task.slots.text(), task.source.view(), task.destination.view());
  task.created = parts_.clock.now();
  current_ = std::move(task);
  was_flushed_ = false;
  parts_.dataset.observers.add(*this);
}

void Migrations::send_snapshot(Session& session, std::string_view id) {
  if (!export_ || current_->id != id || current_->state != State::wait_rdbchannel)
    fail("ERR No slot migration task waits for this RDB channel");
  if (!session.output.empty() || !session.link) fail("ERR RDBCHANNEL is invalid with pending output");
  session.link->send_from(*(sender_by_session_[session.id] = export_->send_snapshot_to(session)));
}

void Migrations::acknowledge(const Session& session, std::int64_t applied) {
  if (export_) export_->acknowledge(session, applied);
}

Import& Migrations::import_of(const Session& session) const {
  if (!import_ || !import_->is_its(session))
    fail("ERR Unexpected CLUSTER SYNCSLOTS subcommand for this connection");
  return *import_;
}

void Migrations::note_end_of_snapshot(const Session& session) { import_of(session).note_end_of_snapshot(); }
void Migrations::note_end_of_stream(const Session& session) { import_of(session).note_end_of_stream(); }

void Migrations::on_finish(Session& session) {
  node_by_session_.erase(session.id);
  // After RESET its connection goes on, and still refers to the sender.
  if (session.ending != Session::Ending::no) {
    sender_by_session_.erase(session.id);
  } else if (sender_by_session_.contains(session.id)) {
    session.end(Session::Ending::now);
  }
}

bool Migrations::cancel(std::string_view cause) {
  if (!current_) return false;
  end_attempt(State::canceled, "Cancelled due to " + std::string(cause));
  return true;
}

std::vector<const MigrationTask*> Migrations::all() const {
  std::vector<const MigrationTask*> tasks;
  if (current_) tasks.push_back(&*current_);
  for (const MigrationTask& task : archive_) tasks.push_back(&task);
  return tasks;
}

bool Migrations::is_incoming(Slot slot) const {
  const bool is_mine = topology_.owner(slot) == &topology_.myself().head();
  return !is_mine && ((is_importing() && current_->slots.contains(slot)) || primarys_import_.contains(slot));
}

bool Migrations::has_backlog() const { return import_ && import_->has_backlog(); }

void Migrations::advance_task(std::chrono::nanoseconds busy) {
  ended_import_.reset();
  if (was_flushed_ && !is_handing_over()) cancel("flushall");
  try {
    if (export_) {
      export_->advance();
    } else if (current_) {
      advance_import(*current_, parts_.clock.tick() + std::max<std::chrono::nanoseconds>(busy, 500us));
    }
  } catch (const std::exception& error) {
    if (current_) end_attempt(State::failed, error.what());
  }
  ended_import_.reset();
}

void Migrations::advance_import(MigrationTask& task, Clock::Steady deadline) {
  const Clock::Steady now = parts_.clock.steady();
  if (!import_) {
    if (now < next_attempt_ || parts_.dataset.is_paused) return;
    const Address& source = topology_.find(task.source)->address;
    task.retries += task.started.has_value();
    task.started = parts_.clock.now();
    task.state = State::connecting;
    task.last_error.clear();
    trim(task.slots, parts_.dataset, parts_.propagator, parts_.engine);
    import_ = std::make_unique<Import>(
        parts_, task, resolver_,
        HostAndPort{source.ip, parts_.settings.tls_replication ? source.tls_port : source.port},
        member_.messenger.secret);
    last_told_ = {};
  }
  // Again and again, for replicas that have joined since. During a pause their stream must stand still.
  if (now - last_told_ > 1s && !parts_.dataset.is_paused) tell_replicas(task);
  import_->advance(deadline);
  if (was_flushed_ || !import_ || task.state != State::takeover) return;
  take_over(task);
  end_attempt(State::completed, "");
}

void Migrations::take_over(const MigrationTask& task) {
  for (const Slot slot : task.slots) topology_.assign(slot, &topology_.myself());
  topology_.take_new_epoch();
  member_.messenger.broadcast_pong();
}

void Migrations::on_topology_change() {
  const Node& myself = topology_.myself();
  if (myself.is_primary())
    trim(std::exchange(primarys_import_, {}) - topology_.slots_of_my_shard(), parts_.dataset,
         parts_.propagator, parts_.engine);
  if (!current_) return;
  const Node* owner = sole_owner_of(current_->slots, topology_);
  if (owner && owner->id == current_->destination && current_->state == State::stream_eof) {
    end_attempt(State::completed, "");
  } else if (!myself.is_primary()) {
    cancel("switching to replica");
  } else if (!owner || owner->id != current_->source ||
             (is_importing() && myself.id != current_->destination)) {
    cancel("slots configuration updated");
  }
}

void Migrations::end_attempt(State state, std::string_view cause) {
  MigrationTask& task = current_.value();
  export_.reset();
  if (import_) ended_import_ = std::move(import_);
  task.last_error = cause.empty() ? "" : fmt::format("{} (state: {})", cause, task.state_name());
  task.state = state;
  log::notice("Slot migration {} is {}{}{}", task.id, task.state_name(), cause.empty() ? "" : ": ",
              task.last_error);
  tell_replicas(task);
  if (is_importing())
    trim(task.slots - topology_.slots_of_my_shard(), parts_.dataset, parts_.propagator, parts_.engine);
  if (!is_importing() || state != State::failed) return archive();
  // Each attempt costs the source a snapshot.
  next_attempt_ = parts_.clock.steady() + 250ms * (1 << std::min<std::int64_t>(task.retries, 7));
}

void Migrations::archive() {
  current_.value().ended = parts_.clock.now();
  archive_.push_front(std::exchange(current_, std::nullopt).value());
  archive_.resize(std::min(archive_.size(), parts_.settings.cluster_slot_migration_max_archived_tasks));
  parts_.dataset.observers.remove(*this);
  was_flushed_ = false;
}

void Migrations::tell_replicas(const MigrationTask& task) {
  last_told_ = parts_.clock.steady();
  if (parts_.dataset.follows_primary) return;
  const std::string text = task.text();
  parts_.propagator.add_for_replicas(
      Propagator::any_db, std::array<std::string_view, 5>{"CLUSTER", "SYNCSLOTS", "CONF", "ASM-TASK", text});
  if (!parts_.engine.is_running()) parts_.engine.settle();
}

}  // namespace aerie::cluster

#include "server/persistence/snapshots.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "server/config/version.h"
#include "server/engine/engine.h"
#include "server/engine/sessions.h"
#include "server/persistence/snapshot_walk.h"
#include "server/scripting/scripting.h"
#include "server/stats/info.h"
#include "store/memory/heap.h"

namespace aerie {
namespace {

namespace rdb = store::rdb;

AuxFields usual_fields(const Clock& clock, bool is_aof_base) {
  const auto now = std::chrono::floor<std::chrono::seconds>(clock.now());
  return {{"redis-ver", std::string(redis_version)},
          {"redis-bits", "64"},
          {"ctime", std::to_string(now.time_since_epoch().count())},
          {"used-mem", std::to_string(store::heap::used())},
          {"aof-base", is_aof_base ? "1" : "0"}};
}

bool evicts_by_use(MaxmemoryPolicy policy) {
  using enum MaxmemoryPolicy;
  return policy != noeviction && policy != allkeys_random && policy != volatile_random &&
         policy != volatile_ttl;
}

SnapshotFile::Plan plan_for(const SnapshotRequest& request, const Settings& settings) {
  const std::string path = request.path.empty() ? snapshot_path(settings) : request.path;
  return {.path = path,
          .temporary_path = request.temporary_path.empty()
                                ? folder_of(path) + "/temp-" + std::to_string(getpid()) + ".rdb"
                                : request.temporary_path,
          .has_checksum = settings.rdbchecksum,
          .writes_back_early = request.is_aof_base ? settings.aof_rewrite_incremental_fsync
                                                   : settings.rdb_save_incremental_fsync,
          .keeps_cache = request.keeps_cache};
}

// A removal hands the value over, and so need not wait.
bool changes_in_place(KeyUse use) { return has(use, KeyUse::rw | KeyUse::ow); }

}  // namespace

std::string snapshot_path(const Settings& settings) { return settings.dir + '/' + settings.dbfilename; }

struct Snapshots::Running {
  Running(Order given, const PersistenceParts& parts, std::function<void()> on_progress)
      : order(std::move(given)),
        file(parts.disk, plan_for(order.request, parts.settings), std::move(on_progress)) {}

  Order order;
  SnapshotFile file;
  std::optional<SnapshotWalk> walk;
  bool is_cancelled = false;
};

Snapshots::Snapshots(const PersistenceParts& parts) : parts_(parts) {
  parts.jobs.add(*this);
  parts.engine.gates.install(Gate::snapshot, [this](const Request& request) { return admit(request); });
}

Snapshots::~Snapshots() { parts_.jobs.remove(*this); }

Snapshots::Ticket Snapshots::request(SnapshotRequest request) {
  const Ticket ticket{++last_ticket_};
  waiting_.push_back({ticket, std::move(request)});
  parts_.jobs.start(*this);
  return ticket;
}

void Snapshots::start_next() {
  if (!has_work()) return;
  running_ = std::make_unique<Running>(std::move(waiting_.front()), parts_, [this] {
    parts_.jobs.start(*this);
    resume_writers();
  });
  waiting_.pop_front();
  try {
    start(*running_);
  } catch (const std::exception& error) {
    running_->file.fail(error.what());
  }
}

void Snapshots::start(Running& running) {
  // A copy, since the callback may cancel its own request.
  const SnapshotRequest request = running.order.request;
  const store::Keyspace& keyspace = parts_.dataset.keyspace;
  AuxFields fields = usual_fields(parts_.clock, request.is_aof_base);
  if (add_fields && !request.is_aof_base) add_fields(fields);
  if (request.at_instant) request.at_instant(fields);

  const rdb::WriteOptions options{
      .format = request.format(rdb::needs_of(keyspace)),
      .compress = parts_.settings.rdbcompression,
      .access = evicts_by_use(parts_.settings.maxmemory_policy) ? &keyspace.commons().access : nullptr};
  rdb::Buffer bytes;
  rdb::write_header(bytes, options.format);
  for (const auto& [name, value] : fields) rdb::write_aux(bytes, name, value);
  for (const auto& [name, library] : parts_.scripting.functions().libraries())
    rdb::write_function(bytes, library.code, options.compress);
  running.walk.emplace(parts_.dataset, running.file, options, std::move(bytes), [this] { resume_writers(); });
  parts_.engine.gates.set_for_everyone(Gate::snapshot, true);
}

bool Snapshots::step() {
  start_next();
  if (!running_) return false;
  if (running_->walk) {
    if (running_->walk->is_paused()) return false;
    if (running_->walk->step()) return true;
    end_walk();
  }
  if (!running_->file.is_done()) return false;
  conclude();
  return has_work();
}

void Snapshots::end_walk() {
  running_->walk.reset();
  parts_.engine.gates.set_for_everyone(Gate::snapshot, false);
  resume_writers();
}

void Snapshots::conclude() {
  const std::unique_ptr<Running> ended = std::move(running_);
  const SnapshotRequest& request = ended->order.request;
  parts_.clock.tick();
  if (request.at_end && !ended->is_cancelled) request.at_end({ended->file.error(), ended->file.size()});
}

void Snapshots::cancel(Ticket ticket) {
  std::erase_if(waiting_, [&](const Order& order) { return order.ticket == ticket; });
  if (!is_running(ticket)) return;
  running_->is_cancelled = true;
  running_->file.fail("cancelled");
  parts_.jobs.start(*this);
}

void Snapshots::abort(const std::string& cause) {
  if (running_) running_->file.fail(cause);
}

void Snapshots::finish(Ticket ticket) {
  const auto place = std::ranges::find(waiting_, ticket, &Order::ticket);
  if (place != waiting_.end()) std::rotate(waiting_.begin(), place, std::next(place));
  const auto is_next = [&] { return !is_held_ && !waiting_.empty() && waiting_.front().ticket == ticket; };
  while (is_running(ticket) || is_next()) {
    if (!step()) parts_.disk.worker.drain();
  }
}

void Snapshots::hold(bool held) {
  is_held_ = held;
  if (has_work()) parts_.jobs.start(*this);
}

bool Snapshots::is_running(Ticket ticket) const { return running_ && running_->order.ticket == ticket; }

bool Snapshots::is_writing(bool aof_base) const {
  return running_ && !running_->is_cancelled && running_->order.request.is_aof_base == aof_base;
}

void Snapshots::report(InfoFields& fields) const {
  const bool is_walking = running_ && running_->walk;
  const std::size_t saved = is_walking ? running_->walk->saved_keys() : 0;
  const std::size_t total = is_walking ? running_->walk->total_keys() : 0;
  fields.set("current_cow_size", is_walking ? running_->walk->buffered() : 0);
  fields.set("current_save_keys_processed", saved);
  fields.set("current_save_keys_total", total);
  fields.set("current_fork_perc",
             100.0 * static_cast<double>(saved) / static_cast<double>(std::max<std::size_t>(total, 1)));
}

Verdict Snapshots::admit(const Request& request) {
  const Session& session = request.session;
  const bool is_queued = session.in_transaction() && !is_exec(request.command);
  // Only a session that is in Sessions can be resumed.
  if (is_queued || session.id == 0 || !changes_held_key(request)) return {};
  held_sessions_.push_back(session.id);
  parts_.jobs.start(*this);
  return {Verdict::Kind::wait};
}

bool Snapshots::changes_held_key(const Request& request) {
  SnapshotWalk& walk = *running_->walk;
  const Command& command = request.command;
  // Most commands have one key in a fixed place, and then nothing is allocated.
  if (command.keys.size() == 1 && command.first_key > 0 && command.first_key == command.last_key &&
      !command.has_movable_keys()) {
    const auto index = static_cast<std::size_t>(command.first_key);
    return changes_in_place(command.keys[0].use) && index < request.arguments.size() &&
           walk.holds_back(request.session.db, request.arguments[index]);
  }
  const Intents& intents = parts_.engine.intents;
  if (!intents.is(request, CommandFlag::write | CommandFlag::may_replicate)) return false;
  bool is_held = false;
  for (const Intents::Key& key : intents.keys(request))
    is_held |= changes_in_place(key.use) && walk.holds_back(key.db, key.name);
  return is_held;
}

void Snapshots::resume_writers() { parts_.sessions.resume_all(std::exchange(held_sessions_, {})); }

}  // namespace aerie

#include "server/persistence/snapshots.h"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "server/config/version.h"
#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/persistence/snapshot_file.h"
#include "server/persistence/snapshot_walk.h"
#include "server/persistence/write_throttle.h"
#include "server/scripting/scripting.h"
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

std::size_t live_heap() {
  const std::size_t used = store::heap::used();
  return used - std::min(used, store::reclaim_counts().pending_bytes);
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

}  // namespace

std::string snapshot_path(const Settings& settings) { return settings.dir + '/' + settings.dbfilename; }

struct Snapshots::Running {
  Running(Order given, const Parts& parts) : order(std::move(given)), sink(order.request.pipe) {
    if (!sink) sink = std::make_shared<SnapshotFile>(parts.disk, plan_for(order.request, parts.settings));
  }
  Running(const Running&) = delete;
  ~Running() {
    sink->on_progress = [] {};
  }

  store::HeldBytes buffered() const {
    store::HeldBytes bytes = sink->has_failed() ? store::HeldBytes() : sink->old_versions();
    if (walk) bytes += walk->buffered();
    return bytes;
  }
  store::HeldBytes held() const {
    store::HeldBytes bytes = buffered();
    if (walk) bytes += walk->held_in_heap();
    return bytes;
  }

  // What counts against the limit: replaced versions, as far as the process has really grown. It has not if a
  // small value replaces a big one, or if a chunk is copied only to be emptied.
  std::size_t growth() const {
    const std::size_t now = live_heap() + buffered().total();
    return std::min(held().changed, now - std::min(now, heap_at_instant));
  }

  Order order;
  std::shared_ptr<SnapshotSink> sink;
  std::size_t heap_at_instant = live_heap();
  std::optional<SnapshotWalk> walk;
  std::optional<WriteThrottle> throttle;
  Clock::Steady instant;
  std::size_t peak_growth = 0;
  bool is_cancelled = false;
};

Snapshots::Snapshots(const Parts& parts) : parts_(parts) { parts.jobs.add(*this); }

Snapshots::~Snapshots() { parts_.jobs.remove(*this); }

Snapshots::Ticket Snapshots::request(SnapshotRequest request) {
  const Ticket ticket{++last_ticket_};
  waiting_.push_back({ticket, std::move(request)});
  parts_.jobs.start(*this);
  return ticket;
}

void Snapshots::start_next() {
  if (!may_start()) return;
  running_ = std::make_unique<Running>(std::move(waiting_.front()), parts_);
  running_->sink->on_progress = [this] {
    parts_.jobs.start(*this);
    check_memory();
  };
  waiting_.pop_front();
  try {
    start(*running_);
  } catch (const std::exception& error) {
    running_->sink->fail(error.what());
  }
}

void Snapshots::start(Running& running) {
  // A copy, since the callback may cancel its own request.
  const SnapshotRequest request = running.order.request;
  AuxFields fields = usual_fields(parts_.clock, request.is_aof_base);
  if (!request.is_aof_base) {
    for (const auto& add : field_sources_) add(fields);
  }
  if (request.at_instant) request.at_instant(fields);

  const rdb::WriteOptions options{
      .format = request.format(parts_.dataset.rdb_needs()),
      .compression = rdb::compression_if(parts_.settings.rdbcompression),
      .access = evicts_by_use(parts_.settings.maxmemory_policy) ? &parts_.dataset.access_clock() : nullptr};
  rdb::Buffer bytes;
  if (!request.encoder) {
    rdb::write_header(bytes, options.format);
    for (const auto& [name, value] : fields) rdb::write_aux(bytes, name, value);
    for (const auto& [name, library] : parts_.scripting.functions().libraries())
      rdb::write_function(bytes, library.code, options.compression);
  }
  running.instant = parts_.clock.steady();
  running.walk.emplace(parts_.dataset, *running.sink,
                       request.encoder ? request.encoder : std::make_shared<RdbEncoder>(options),
                       request.slots, std::move(bytes));
  running.throttle.emplace(
      WriteThrottle::Parts{parts_.settings, parts_.sessions, parts_.dataset, parts_.engine}, *running.sink,
      [&running] { return running.growth(); });
}

bool Snapshots::step() {
  start_next();
  if (!running_) return false;
  is_resting_ = is_ahead_of_pace();
  if (is_resting_) return false;
  if (running_->walk) {
    const SnapshotWalk::Progress progress = running_->walk->step();
    if (progress != SnapshotWalk::Progress::finished) return progress == SnapshotWalk::Progress::going_on;
    check_memory();
    // With every key saved, no write adds to what waits.
    running_->throttle.reset();
    running_->walk.reset();
  }
  if (!running_->sink->is_done()) return false;
  conclude();
  return may_start();
}

bool Snapshots::is_ahead_of_pace() {
  const std::chrono::microseconds delay = parts_.settings.rdb_key_save_delay;
  if (delay.count() <= 0 || !running_->walk || running_->sink->has_failed()) return false;
  return (parts_.clock.tick() - running_->instant) / delay <
         static_cast<std::int64_t>(running_->walk->saved_keys());
}

void Snapshots::check_memory_of_running() {
  running_->peak_growth = std::max(running_->peak_growth, running_->growth());
  if (running_->throttle) running_->throttle->update();
}

void Snapshots::conclude() {
  const std::unique_ptr<Running> ended = std::move(running_);
  const SnapshotRequest& request = ended->order.request;
  if (!request.slots) (request.is_aof_base ? last_aof_growth_ : last_rdb_growth_) = ended->peak_growth;
  parts_.clock.tick();
  if (request.at_end && !ended->is_cancelled) request.at_end({ended->sink->error(), ended->sink->size()});
}

void Snapshots::cancel(Ticket ticket) {
  std::erase_if(waiting_, [&](const Order& order) { return order.ticket == ticket; });
  if (!is_running(ticket)) return;
  running_->is_cancelled = true;
  running_->sink->fail("cancelled");
  parts_.jobs.start(*this);
}

void Snapshots::abort(const std::string& cause) {
  if (!running_) return;
  running_->sink->fail(cause);
  parts_.jobs.start(*this);
}

void Snapshots::finish(Ticket ticket) {
  const auto place = std::ranges::find(waiting_, ticket, &Order::ticket);
  if (place != waiting_.end()) std::rotate(waiting_.begin(), place, std::next(place));
  const auto is_next = [&] { return !is_held_ && !waiting_.empty() && waiting_.front().ticket == ticket; };
  // No socket is served meanwhile.
  if (is_sending() && is_next()) abort("a save that blocks has taken its place");
  while (is_running(ticket) || is_next()) {
    if (!step()) parts_.disk.worker.drain();
  }
}

void Snapshots::hold(bool held) {
  is_held_ = held;
  if (has_work()) parts_.jobs.start(*this);
}

bool Snapshots::is_running(Ticket ticket) const { return running_ && running_->order.ticket == ticket; }

bool Snapshots::is_sending() const {
  return running_ && running_->order.request.pipe && !running_->sink->is_done();
}

bool Snapshots::is_slowing_writes() const {
  return running_ && running_->throttle && running_->throttle->is_slowing_writes();
}

bool Snapshots::is_writing(bool aof_base) const {
  return running_ && !running_->is_cancelled && running_->order.request.is_aof_base == aof_base;
}

std::size_t Snapshots::buffered_old_versions() const { return running_ ? running_->buffered().total() : 0; }

void Snapshots::report(InfoFields& fields) const {
  const bool is_walking = running_ && running_->walk;
  const std::size_t saved = is_walking ? running_->walk->saved_keys() : 0;
  const std::size_t total = is_walking ? running_->walk->total_keys() : 0;
  const std::size_t growth = running_ ? running_->growth() : 0;
  const bool is_limited = running_ && running_->throttle;
  fields.set("current_cow_peak", running_ ? std::max(running_->peak_growth, growth) : 0);
  fields.set("current_cow_size", growth);
  fields.set("current_cow_limit", is_limited ? running_->throttle->limit() : 0);
  fields.set("current_save_deleted_size", running_ ? running_->held().total() - growth : 0);
  fields.set("current_save_slows_writes", is_slowing_writes());
  fields.set("rdb_last_cow_size", last_rdb_growth_);
  fields.set("aof_last_cow_size", last_aof_growth_);
  fields.set("current_save_keys_processed", saved);
  fields.set("current_save_keys_total", total);
  fields.set("current_fork_perc",
             100.0 * static_cast<double>(saved) / static_cast<double>(std::max<std::size_t>(total, 1)));
}

}  // namespace aerie

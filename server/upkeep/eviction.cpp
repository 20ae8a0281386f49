#include "server/upkeep/eviction.h"

#include <algorithm>
#include <utility>

#include "server/upkeep/value_compression.h"
#include "store/memory/reclaimer.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

store::AccessClock::Measure measure_of(MaxmemoryPolicy policy) {
  using enum MaxmemoryPolicy;
  using enum store::AccessClock::Measure;
  if (policy == volatile_lfu || policy == allkeys_lfu) return frequency;
  return policy == volatile_lrm || policy == allkeys_lrm ? modification : recency;
}

}  // namespace

Eviction::Eviction(Config& config, Dataset& dataset, Engine& engine, Sessions& sessions, Jobs& jobs,
                   Clock& clock, ValueCompression& compression)
    : settings_(config.settings()),
      dataset_(dataset),
      engine_(engine),
      sessions_(sessions),
      jobs_(jobs),
      clock_(clock),
      compression_(compression),
      pool_(dataset, settings_) {
  engine.gates.install(Gate::memory, [this](const Request& request) { return admit(request); });
  apply_settings();
  config.on_change({"maxmemory", "maxmemory-policy", "lfu-log-factor", "lfu-decay-time"},
                   [this] { apply_settings(); });
}

void Eviction::apply_settings() {
  dataset_.tune_access_clock(
      {measure_of(settings_.maxmemory_policy), settings_.lfu_log_factor, settings_.lfu_decay_time});
  engine_.gates.set_for_everyone(Gate::memory, settings_.maxmemory > 0);
  pool_.clear();
  ceiling_ = std::max<std::size_t>(settings_.maxmemory, dataset_.memory());
  update_gate();
  if (has_work()) jobs_.start(*this);
}

void Eviction::update_gate() {
  engine_.gates.settled_memory = is_full_ || ceiling_ != settings_.maxmemory ? 0 : ceiling_;
}

bool Eviction::applies() const {
  return settings_.maxmemory > 0 && !(dataset_.follows_primary && settings_.replica_ignore_maxmemory);
}

bool Eviction::has_work() {
  return applies() && !dataset_.is_paused && !dataset_.is_loading && dataset_.memory() > settings_.maxmemory;
}

bool Eviction::step() {
  const Progress progress = has_work() ? free_down_to(settings_.maxmemory, 50us) : Progress::enough;
  const std::size_t used = dataset_.memory();
  ceiling_ = progress == Progress::out_of_time ? std::min(ceiling_, used) : settings_.maxmemory;
  update_gate();
  if (used <= ceiling_ || progress != Progress::out_of_time)
    sessions_.resume_all(std::exchange(waiting_, {}));
  return progress == Progress::out_of_time;
}

// How long a command goes on evicting by itself.
std::chrono::microseconds Eviction::patience() const {
  const int tenacity = settings_.maxmemory_eviction_tenacity;
  return tenacity == 100 ? 24h : (tenacity + 1) * 10us;
}

Verdict Eviction::admit(const Request& request) {
  if (request.session.is_from_primary_or_aof()) return {};
  Progress progress = Progress::enough;
  if (!engine_.is_running()) {
    const std::size_t used = dataset_.memory();
    if (has_work() && compression_.protects_loaded()) {
      jobs_.start(*this);
    } else if (has_work()) {
      // At least one key goes, which shows whether any can.
      progress = free_down_to(std::min(ceiling_, used - 1), patience());
    } else if (used <= settings_.maxmemory) {
      ceiling_ = settings_.maxmemory;
    }
    is_full_ = progress == Progress::stuck;
    update_gate();
  }
  if (progress == Progress::out_of_time) jobs_.start(*this);
  if ((!is_full_ && progress != Progress::out_of_time) || !request.is(CommandFlag::denyoom)) return {};
  if (is_full_) return Verdict::refuse(errors::over_maxmemory);
  waiting_.push_back(request.session.id);
  return {Verdict::Kind::wait};
}

Eviction::Progress Eviction::free_down_to(std::size_t level, std::chrono::microseconds time) {
  const Clock::Steady end = clock_.steady() + time;
  while (dataset_.memory() > level) {
    if (clock_.steady() > end) return Progress::out_of_time;
    if (!count_some_garbage()) {
      const ValueCompression::Relief relief = compression_.free_some();
      if (relief == ValueCompression::Relief::later) return Progress::out_of_time;
      if (relief == ValueCompression::Relief::none && !evict_some()) return Progress::stuck;
    }
    clock_.tick();
  }
  return Progress::enough;
}

// No key must go for the sake of a flushed database, whose size is known only as it is freed or measured.
bool Eviction::count_some_garbage() {
  if (store::reclaim_counts().estimated > 0) {
    store::reclaim_some();
    return true;
  }
  return dataset_.measure_flushed();
}

bool Eviction::evict_some() {
  const EvictionPool::Candidate* candidate = pool_.choose();
  if (!candidate) return pool_.has_any();
  dataset_.evict(candidate->db, candidate->key);
  engine_.settle();
  return true;
}

}  // namespace aerie

#include "server/upkeep/compaction.h"

#include <algorithm>
#include <new>
#include <utility>

#include "store/memory/reclaimer.h"
#include "store/memory/upkeep.h"

namespace aerie {
namespace {

constexpr std::size_t min_worth_gathering = 2 * mebibyte;

}  // namespace

// What a load holds cannot be reached from the keyspace, so it would pin its chunks.
bool Compaction::may_run() const { return !dataset_.is_loading; }

// Whoever sets a limit counts on the process staying near it.
bool Compaction::passes_limit(const store::heap::Usage& usage) const {
  const std::size_t limit = settings_.maxmemory;
  const std::size_t tolerated = std::max(min_worth_gathering, limit / 32);
  if (limit == 0 || usage.scattered < unavoidable_ + tolerated) return false;
  return std::min(usage.used, limit) + usage.scattered - store::heap::absent_bytes() > limit + tolerated;
}

// Until a round ends, what it has moved takes memory twice, unless that has filled a hole. So near the limit
// it moves about as much as the holes can take.
std::size_t Compaction::max_to_move(const store::heap::Usage& usage) const {
  const std::size_t limit = settings_.maxmemory;
  if (limit == 0) return SIZE_MAX;
  return limit - std::min(limit, usage.held) + usage.scattered;
}

bool Compaction::has_work() {
  // Freeing garbage may empty the chunks anyway, but a busy server has some at every tick.
  constexpr int max_postponements = 10;
  if (!may_run()) return false;
  if (store::reclaim_counts().pending > 0 && postponements_++ < max_postponements) return false;
  postponements_ = 0;
  const store::heap::Usage usage = store::heap::usage();
  if (has_met_snapshot_ && !dataset_.has_snapshot()) {
    has_met_snapshot_ = false;
    unavoidable_ = 0;
  }
  unavoidable_ = std::min(unavoidable_, usage.scattered);
  // While clients go on scattering memory a round would soon be undone, so it waits until there is more to
  // gain.
  const bool is_growing =
      usage.scattered > std::exchange(last_scattered_, usage.scattered) + usage.used / 500;
  const std::size_t tolerated = std::max(min_worth_gathering, usage.used / (is_growing ? 6 : 10));
  if (usage.scattered < unavoidable_ + tolerated && !passes_limit(usage)) return false;
  drain_.emplace(max_to_move(usage));
  stage_ = Stage::choosing;
  scattered_at_start_ = usage.scattered;
  return true;
}

bool Compaction::step() {
  has_met_snapshot_ |= dataset_.has_snapshot();
  if (stage_ <= Stage::walking && !may_run()) stage_ = Stage::interrupted;
  if (stage_ == Stage::choosing) {
    if (!drain_->choose_some()) stage_ = drain_->has_chosen_any() ? Stage::walking : Stage::walked;
  } else if (stage_ == Stage::walking) {
    walk_some();
  } else if (!drain_->stop_some()) {
    finish();
  }
  return is_running();
}

void Compaction::walk_some() try {
  // Reading the clock between steps costs about as much as a bucket does.
  constexpr int buckets_per_step = 16;
  for (int left = buckets_per_step; left > 0 && stage_ == Stage::walking; --left) {
    const bool was_in_collection = !collections_.empty();
    move_some();
    if (was_in_collection) break;
  }
} catch (const std::bad_alloc&) {
  stage_ = Stage::walked;
}

void Compaction::move_some() {
  if (!collections_.empty()) {
    collection_cursor_ = dataset_.compact_value(collections_db_, collections_.back(), collection_cursor_);
    if (collection_cursor_ == 0) collections_.pop_back();
  } else if (db_ == dataset_.database_count()) {
    stage_ = Stage::walked;
  } else {
    collections_db_ = db_;
    cursor_ = dataset_.relocate_some(db_, cursor_, collections_);
    if (cursor_ == 0) ++db_;
  }
}

void Compaction::finish() {
  drain_.reset();
  const std::size_t scattered = store::heap::usage().scattered;
  const bool was_in_vain = stage_ == Stage::walked && scattered + min_worth_gathering > scattered_at_start_;
  // Deletes during the round may have scattered more, which the next round can gather.
  unavoidable_ = was_in_vain ? std::min(scattered, scattered_at_start_) : 0;
  db_ = 0;
  cursor_ = collection_cursor_ = 0;
  collections_.clear();
}

}  // namespace aerie

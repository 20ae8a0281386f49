#include "store/memory/reclaimer.h"

#include <algorithm>
#include <deque>
#include <new>
#include <optional>

#include "store/memory/heap.h"
#include "store/memory/held_bytes.h"

namespace aerie::store {
namespace {

struct Garbage {
  std::unique_ptr<Disposable> object;
  std::size_t bytes;
  bool is_estimated;
};

std::deque<Garbage>& queue() {
  static std::deque<Garbage> garbage;
  return garbage;
}

ReclaimCounts counts;

// A step of a database frees many values, each of which reclaim() would give a step of its own. Past this
// much they are only queued.
constexpr std::size_t bytes_per_step = std::size_t{128} * 1024;
std::optional<std::size_t> used_before_step;

// While there is too much garbage: the least that has been in use since then.
std::optional<std::size_t> ceiling;

std::size_t minus(std::size_t a, std::size_t b) { return a - std::min(a, b); }

// What garbage hands over to a frozen view is that view's to free.
std::size_t used() { return minus(heap::used(), held_by_frozen_views.total()); }

bool step_is_spent() { return used_before_step && used() + bytes_per_step < *used_before_step; }

// Takes what it frees, or queues as garbage of its own, off `garbage.bytes`.
bool take_step(Garbage& garbage) {
  const std::size_t used_before = used();
  const std::size_t queued_before = counts.pending_bytes;
  const bool is_outermost = !used_before_step;
  if (is_outermost) used_before_step = used_before;
  const bool has_more = garbage.object->dispose_some();
  if (is_outermost) used_before_step.reset();
  garbage.bytes = minus(garbage.bytes, minus(used_before + counts.pending_bytes, used() + queued_before));
  return has_more;
}

void update_ceiling() {
  constexpr std::size_t always_tolerated = std::size_t{4} * 1024 * 1024;
  if (counts.pending_bytes > std::max(always_tolerated, minus(used(), counts.pending_bytes) / 20)) {
    ceiling = std::min(ceiling.value_or(used()), used());
  } else {
    ceiling.reset();
  }
}

void pay_for(std::size_t bytes) {
  const std::size_t goal = minus(used(), bytes);
  while (ceiling && used() > std::max(goal, *ceiling)) reclaim_some();
}

}  // namespace

void reclaim(std::unique_ptr<Disposable> object) noexcept {
  Garbage garbage{.bytes = object->memory(), .is_estimated = object->memory_is_estimated()};
  garbage.object = std::move(object);
  const std::size_t queued_before = counts.pending_bytes;
  const bool has_more = step_is_spent() || take_step(garbage);
  // A database's step queues its big values as garbage of their own.
  if (!used_before_step) pay_for((has_more ? garbage.bytes : 0) + counts.pending_bytes - queued_before);
  if (!has_more) return;
  try {
    queue().push_back(std::move(garbage));
  } catch (const std::bad_alloc&) {
    return;  // With no memory to queue it, it is freed here and now.
  }
  ++counts.pending;
  counts.pending_bytes += queue().back().bytes;
  counts.estimated += queue().back().is_estimated;
  update_ceiling();
}

bool reclaim_some() {
  if (queue().empty()) return false;
  Garbage& oldest = queue().front();
  const std::size_t before = oldest.bytes;
  const bool has_more = take_step(oldest);
  counts.pending_bytes -= has_more ? before - oldest.bytes : before;
  if (!has_more) {
    // Its destructor may queue more garbage, so it leaves the queue first.
    const Garbage rest = std::move(oldest);
    queue().pop_front();
    --counts.pending;
    ++counts.finished;
    counts.estimated -= rest.is_estimated;
  }
  update_ceiling();
  return !queue().empty();
}

void reclaim_bytes(std::size_t bytes) {
  const std::size_t goal = minus(used(), bytes);
  while (counts.pending_bytes > 0 && used() > goal) reclaim_some();
}

const ReclaimCounts& reclaim_counts() { return counts; }

}  // namespace aerie::store

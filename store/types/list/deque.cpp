#include "store/types/list/deque.h"

#include <cstring>
#include <memory>

#include "base/scope_guard.h"
#include "store/memory/reclaimer.h"
#include "store/memory/tidying.h"
#include "store/types/list/frozen.h"

namespace aerie::store {
namespace {

constexpr std::size_t chunks_freed_per_step = 128;
constexpr std::size_t chunks_moved_per_step = 16;

}  // namespace

void ListDeque::start_with(ListRun run) {
  chunks_.insert(0, run);
  size_ = run.count;
}

ListDeque::Place ListDeque::locate(std::size_t index) const {
  const std::int64_t number = chunks_[0].first + static_cast<std::int64_t>(index);
  std::size_t low = 0;
  for (std::size_t high = chunks_.size(); high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    (chunks_[middle].first <= number ? low : high) = middle;
  }
  return {low, static_cast<std::size_t>(number - chunks_[low].first)};
}

// Room comes in proportion to the list: a long one gets whole chunks at once, and a short one wastes little.
void ListDeque::make_room(End side, std::size_t needed, RunLimit limit) {
  const auto room_beside = [&](std::size_t taken) {
    return std::max(needed, std::min(chunks_.memory() / 8, limit.bytes - taken));
  };
  std::int64_t number = 0;
  if (size_ > 0) {
    ListChunk& chunk = chunks_.expand(chunks_.index_of(side));
    const std::size_t taken = chunk.capacity - chunk.spare(side);
    if (limit.admits(taken + needed, chunk.count + 1))
      return chunks_.reallocate(chunk, room_beside(taken), side, taken - chunk.size());
    trim(chunk);
    number = side == End::front ? chunk.first : chunk.past_last();
  }
  chunks_.insert(side == End::front ? 0 : chunks_.size(), empty_run, room_beside(1), side).first = number;
  apply_depth_at_ends(1, limit);
}

// Compresses or expands the chunks in [from, to), by how far they are from the ends. After a change of the
// depth a whole list may be due, but a command that removes items must not add much memory.
void ListDeque::apply_depth(std::size_t from, std::size_t to, RunLimit limit) noexcept {
  if (limit.compress_depth == 0) return;
  int expansions_left = 16;
  for (std::size_t at = from; at < std::min(to, chunks_.size()); ++at) {
    if (std::min(at, chunks_.size() - 1 - at) >= limit.compress_depth) {
      chunks_.compress(at);
    } else if (chunks()[at].is_compressed() && expansions_left-- > 0) {
      if_memory_allows([&] { chunks_.expand(at); });
    }
  }
}

// After `moved` chunks have come or gone, as many may have crossed the depth at each end. A few are seen to
// now.
void ListDeque::apply_depth_at_ends(std::size_t moved, RunLimit limit) noexcept {
  constexpr std::size_t max_moved = 8;
  const std::size_t depth = limit.compress_depth;
  if (depth == 0) return;
  const std::size_t from = depth - std::min({moved, max_moved, depth});
  const std::size_t to = std::min(depth + std::min(moved, max_moved), chunks_.size());
  if (from >= to) return;
  apply_depth(from, to, limit);
  apply_depth(chunks_.size() - to, chunks_.size() - from, limit);
}

// Drops the chunks that `count` items cover whole, and gives the number of items that are still to go.
std::size_t ListDeque::drop_chunks(End side, std::size_t count, RunLimit limit) {
  std::size_t whole = 0;
  for (; whole < chunks_.size(); ++whole) {
    const std::size_t here = chunks()[side == End::front ? whole : chunks_.size() - 1 - whole].count;
    if (here > count) break;
    count -= here;
  }
  // Nothing else can fail.
  if (count > 0) chunks_.expand(side == End::front ? whole : chunks_.size() - 1 - whole);
  const std::size_t first = side == End::front ? 0 : chunks_.size() - whole;
  const auto free_later = [&] {
    // Made first, so that a failure cannot free blocks that are shared.
    auto dropped = std::make_unique<ListDeque>();
    chunks_.extract(first, whole, dropped->chunks_);
    if (!chunks_.view() || !chunks_.view()->take_chunks(dropped)) reclaim(std::move(dropped));
  };
  if (whole <= chunks_freed_per_step || !if_memory_allows(free_later)) chunks_.erase(first, whole);
  if_memory_allows([&] { chunks_.shrink_if_sparse(); });
  apply_depth_at_ends(whole, limit);
  return count;
}

void ListDeque::put(std::size_t index, const ListItem& item, bool replaces, RunLimit limit) {
  const Place place = locate(index);
  ListChunk& chunk = chunks_.expand(place.chunk);
  const RunEdit edit = chunk.run().edit(place.index, replaces ? 1 : 0, &item);
  const std::size_t growth = replaces ? 0 : 1;
  const std::size_t chunks_before = chunks_.size();
  if (limit.admits(chunk.size() - edit.removed + edit.added(), chunk.count + growth)) {
    apply(chunk, edit);
    chunk.count += growth;
  } else {
    put_in_own_chunk(place, item, replaces);
  }
  size_ += growth;
  mend(place.chunk, place.chunk + 1 + chunks_.size() - chunks_before, limit);
}

void ListDeque::apply(ListChunk& chunk, const RunEdit& edit) {
  if (edit.added() > edit.removed + chunk.spare(End::back))
    chunks_.reallocate(chunk, edit.added() - edit.removed);
  chunks_.unshare(chunk);
  char* at = chunk.data + chunk.begin + edit.at;
  std::memmove(at + edit.added(), at + edit.removed, chunk.size() - edit.at - edit.removed);
  edit.write(at);
  chunk.end = chunk.end - edit.removed + edit.added();
}

// Leaves the items before the place where they are, then the new one, then the rest. mend() must follow.
void ListDeque::put_in_own_chunk(Place place, const ListItem& item, bool replaces) {
  const ListRun run = chunks_[place.chunk].run();
  const std::size_t first_after = place.index + (replaces ? 1 : 0);
  if (first_after == 0) return chunks_.insert(place.chunk, empty_run, item.size()).push(End::back, item);

  const RunGap gap = run.gap_at(first_after);
  chunks_.insert(place.chunk + 1, empty_run, item.size()).push(End::back, item);
  try {
    ListChunk& rest =
        chunks_.insert(place.chunk + 2, {run.bytes.substr(run.offset_of(gap)), run.count - first_after});
    rest.data[rest.begin] = static_cast<char>(gap.after());
  } catch (...) {
    chunks_.erase(place.chunk + 1, 1);
    throw;
  }
  chunks_.unshare(chunks_[place.chunk]).drop(End::back, run.count - place.index);
}

std::size_t ListDeque::remove(const ListItem& unwanted, End from, std::size_t maximum, RunLimit limit) {
  std::size_t removed = 0;
  std::size_t low = chunks_.size();
  std::size_t high = 0;
  const ScopeGuard mend_at_the_end([&] {
    size_ -= removed;
    if (removed > 0) mend(low, high, limit);
  });
  for (std::size_t step = 0; step < chunks_.size() && removed < maximum; ++step) {
    const std::size_t at = from == End::front ? step : chunks_.size() - 1 - step;
    const bool was_compressed = chunks()[at].is_compressed();
    const std::size_t here = remove_from(at, unwanted, from, maximum - removed);
    if (here == 0) continue;
    // Or all of a long list might be expanded at once.
    if (was_compressed) chunks_.compress(at);
    removed += here;
    low = std::min(low, at);
    high = std::max(high, at + 1);
  }
  return removed;
}

std::size_t ListDeque::remove_from(std::size_t at, const ListItem& unwanted, End from, std::size_t maximum) {
  TextBuffer buffer;
  const ListRun::Matches matches = chunks()[at].run(buffer).find(unwanted, from, maximum);
  if (matches.count == 0) return 0;
  ListChunk& chunk = chunks_.unshare(chunks_.expand(at));
  const ListRun left = chunk.run().remove(chunk.data + chunk.begin, unwanted, matches);
  chunk.count = static_cast<std::uint32_t>(left.count);
  chunk.end = chunk.begin + left.bytes.size();
  return matches.count;
}

// After changes to the chunks in [from, to): drops the empty ones, merges neighbours that fit in one, gives
// back spare room, and puts the numbers and the compression right.
void ListDeque::mend(std::size_t from, std::size_t to, RunLimit limit) noexcept {
  if (from > 0) --from;
  if (to < chunks_.size()) ++to;
  std::size_t kept = from;
  for (std::size_t at = from; at < to; ++at) {
    if (chunks_[at].count == 0 || (kept > from && merge(kept - 1, at, limit))) {
      chunks_.vacate(chunks_[at]);
    } else {
      std::swap(chunks_[kept++], chunks_[at]);
    }
  }
  chunks_.erase(kept, to - kept);
  for (std::size_t at = from; at < kept; ++at) trim(chunks_[at]);
  renumber(from, kept);
  apply_depth(from, kept, limit);
  apply_depth_at_ends(std::max<std::size_t>(to - kept, 2), limit);
  if_memory_allows([&] { chunks_.shrink_if_sparse(); });
}

// Adds the items of the right chunk to the left, if they fit with room to spare. Without that, an item that
// comes and goes would split and merge the same chunk each time.
bool ListDeque::merge(std::size_t left_at, std::size_t right_at, RunLimit limit) noexcept {
  ListChunk& left = chunks_[left_at];
  ListChunk& right = chunks_[right_at];
  const std::size_t added = right.size() - 1;
  const auto with_room = [](std::size_t amount) { return amount + amount / 16; };
  if (!limit.admits(with_room(left.size() + added), with_room(left.count + right.count))) return false;
  const bool was_compressed = left.is_compressed() || right.is_compressed();
  const bool has_room = if_memory_allows([&] {
    if (right.is_compressed()) chunks_.reallocate(right, 0);
    if (left.is_compressed() || left.spare(End::back) < added) chunks_.reallocate(left, added);
  });
  if (!has_room) return false;
  chunks_.unshare(left);
  left.data[left.end - 1] ^= right.data[right.begin];
  copy_bytes(left.data + left.end, right.run().bytes.substr(1));
  left.end += added;
  left.count += right.count;
  if (was_compressed) chunks_.compress(left_at);
  return true;
}

void ListDeque::trim(ListChunk& chunk) noexcept {
  if (heap::rounded(chunk.size()) < chunk.capacity - chunk.capacity / 16)
    if_memory_allows([&] { chunks_.reallocate(chunk, 0); });
}

// The numbers in [from, to) are wrong, and those on its two sides may disagree. The shorter side gives way.
void ListDeque::renumber(std::size_t from, std::size_t to) noexcept {
  if (from < chunks_.size() - to) {
    for (std::size_t at = to; at-- > 0;) {
      const std::int64_t first = chunks_[at + 1].first - static_cast<std::int64_t>(chunks_[at].count);
      if (std::exchange(chunks_[at].first, first) == first && at < from) return;
    }
  } else {
    for (std::size_t at = std::max<std::size_t>(from, 1); at < chunks_.size(); ++at) {
      const std::int64_t first = chunks_[at - 1].past_last();
      if (std::exchange(chunks_[at].first, first) == first && at >= to) return;
    }
  }
}

std::uint64_t ListDeque::relocate_some(std::uint64_t cursor) {
  if (cursor == 0) chunks_.relocate_slots();
  const std::size_t stop = std::min(chunks_.size(), cursor + chunks_moved_per_step);
  for (; cursor < stop; ++cursor) {
    ListChunk& chunk = chunks_[cursor];
    chunk.data = static_cast<char*>(heap::relocate(chunk.data, chunk.capacity));
  }
  return cursor < chunks_.size() ? cursor : 0;
}

bool ListDeque::dispose_some() {
  chunks_.erase(0, std::min(chunks_.size(), chunks_freed_per_step));
  return chunks_.size() > 0;
}

}  // namespace aerie::store

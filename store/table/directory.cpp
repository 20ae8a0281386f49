#include "store/table/directory.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "base/scope_guard.h"
#include "store/memory/heap.h"
#include "store/memory/tidying.h"

namespace aerie::store {
namespace {

// Room for more than four billion nodes.
constexpr unsigned greatest_depth = 22;

// What an empty table looks things up in. It is never written.
Bucket vacant_bucket;

// The gap between the two keeps a table from splitting and merging by turns.
bool is_full(std::size_t count, std::size_t capacity) { return count >= capacity * 95 / 100; }
bool is_full(const Segment& segment) { return is_full(segment.count, segment.capacity()); }
bool fits_loosely(std::size_t count, std::size_t capacity) { return count <= capacity * 80 / 100; }

}  // namespace

Segment Directory::vacant_segment() { return {.buckets = &vacant_bucket}; }

Directory::Directory(Directory&& other) noexcept : key_of_(other.key_of_), seed_(other.seed_) {
  *this = std::move(other);
}

Directory& Directory::operator=(Directory&& other) noexcept {
  clear();
  only_ = std::exchange(other.only_, vacant_segment());
  if (other.depth_ > 0) segments_ = std::exchange(other.segments_, &other.only_);
  seed_ = other.seed_;
  size_ = std::exchange(other.size_, 0);
  memory_ = std::exchange(other.memory_, 0);
  places_ = std::exchange(other.places_, 1);
  deepest_ = std::exchange(other.deepest_, 0);
  depth_ = std::exchange(other.depth_, 0);
  return *this;
}

void Directory::clear() noexcept {
  while (memory_ > 0) drop_last_segment();
}

void Directory::drop_last_segment() noexcept {
  const Segment last = last_segment();
  places_ -= static_cast<std::uint32_t>(run_length(last));
  size_ -= last.count;
  retire(last);
  if (places_ > 0) return;
  if (depth_ > 0) heap::release(segments_, sizeof(Segment) << depth_);
  only_ = vacant_segment();
  segments_ = &only_;
  memory_ = deepest_ = depth_ = 0;
  places_ = 1;
}

std::byte* Directory::prefetch_spilled_node(std::uint64_t hash) const {
  std::byte* node = segment_of(hash).search(hash, [](const Bucket&, unsigned) { return true; });
  if (node) prefetch_head(node);
  return node;
}

void Directory::insert_node(std::uint64_t hash, std::byte* node) {
  if (size_ == 0 && memory_ == 0) install(0, Segment::allocate(0, 0, false));
  while (is_full(head_of(hash)) || !head_of(hash).place(hash, node)) grow(hash);
  ++head_of(hash).count;
  ++size_;
}

std::optional<Cursor> Directory::make_room(Cursor cursor, std::size_t count) {
  if (count == 0) return std::nullopt;
  if (memory_ == 0) install(0, Segment::allocate(0, 0, false));
  const Segment& segment = segment_of(hash_at(cursor));
  if (is_full(count >> segment.depth, segment.capacity())) {
    grow(hash_at(cursor));
    return cursor;
  }
  const Cursor next = (cursor | ((cursor_limit >> segment.depth) - 1)) + 1;
  return next < cursor_limit ? std::optional(next) : std::nullopt;
}

void Directory::erase_node(std::uint64_t hash, const std::byte* node) noexcept {
  Segment& segment = head_of(hash);
  segment.remove(hash, node);
  --segment.count;
  if (--size_ == 0) return clear();
  // A merge can fail, so it is not tried every time.
  if (segment.count > segment.capacity() / 2 || segment.count % 4 != 0) return;
  if_memory_allows([&] { shrink(hash); });
}

void Directory::grow(std::uint64_t hash) {
  const Segment& segment = segment_of(hash);
  const bool splits = segment.bucket_bits == Segment::max_bucket_bits;
  const unsigned depth = segment.depth + (splits ? 1 : 0);
  const unsigned bucket_bits = segment.bucket_bits + (splits ? 0 : 1);
  if (depth > depth_ && depth <= greatest_depth) set_depth(depth);
  if (depth > depth_ || !rebuild(hash, depth, bucket_bits))
    throw std::length_error("too many keys in one table");
}

void Directory::shrink(std::uint64_t hash) {
  while (head_of(hash).depth > 0) {
    const Segment& segment = head_of(hash);
    const Segment& sibling = head_of(hash ^ (std::uint64_t{1} << (64 - segment.depth)));
    if (sibling.depth != segment.depth || !fits_loosely(segment.count + sibling.count, segment.capacity()))
      return;
    if (!rebuild(hash, segment.depth - 1U, segment.bucket_bits)) return;
    if (deepest_ == 0) set_depth(depth_ - 1U);
  }
  const Segment& whole = head_of(hash);
  if (whole.bucket_bits > 0 && fits_loosely(whole.count, whole.capacity() / 2)) {
    rebuild(hash, 0, whole.bucket_bits - 1U);
  }
}

// Replaces the segment of `hash` by two if `depth` is greater than its own, merges it with its sibling if it
// is less, and otherwise resizes it. On failure nothing has changed.
bool Directory::rebuild(std::uint64_t hash, unsigned depth, unsigned bucket_bits) {
  const unsigned old_depth = segment_of(hash).depth;
  const std::size_t span = std::size_t{1} << (depth_ - std::min(depth, old_depth));
  const std::size_t first = index_of(hash) & ~(span - 1);
  const std::array<Segment, 2> both_sources{segments_[first], segments_[first + span / 2]};
  const std::span sources(both_sources.data(), depth < old_depth ? 2 : 1);
  const bool with_due_times = sources.front().due || sources.back().due;

  std::array<Segment, 2> unfinished;
  const ScopeGuard free_unfinished([&] {
    for (Segment& segment : unfinished) segment.release();
  });
  const std::span targets(unfinished.data(), depth > old_depth ? 2 : 1);
  for (Segment& target : targets) target = Segment::allocate(depth, bucket_bits, with_due_times);
  for (const Segment& source : sources) {
    if (!pour(source, targets)) return false;
  }
  for (const Segment& source : sources) retire(source);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    // No walk would come by to free these.
    if (targets[i].earliest == Due()) targets[i].release_due_times();
    install(first + i * span / 2, std::exchange(targets[i], {}));
  }
  return true;
}

bool Directory::pour(const Segment& source, std::span<Segment> targets) const {
  bool placed = true;
  source.for_each([&](std::byte* node) {
    const std::uint64_t node_hash = hash(key_of_(node));
    Segment& target = targets[targets.size() == 2 ? node_hash << source.depth >> 63 : 0];
    placed = placed && target.place(node_hash, node);
    ++target.count;
    if (!source.due) return;
    const Due due = source.due[source.home_of(node_hash)];
    target.due[target.home_of(node_hash)].include(due);
    target.earliest.include(due);
  });
  return placed;
}

void Directory::install(std::size_t first, const Segment& segment) {
  std::fill_n(segments_ + first, run_length(segment), segment);
  memory_ += segment.memory();
  if (segment.depth == depth_) ++deepest_;
}

void Directory::retire(Segment segment) noexcept {
  memory_ -= segment.memory();
  if (segment.depth == depth_) --deepest_;
  segment.release();
}

// Doubles or halves the directory.
void Directory::set_depth(unsigned depth) {
  const auto bytes_at = [](unsigned bits) { return bits == 0 ? 0 : sizeof(Segment) << bits; };
  Segment* resized = depth == 0 ? &only_ : static_cast<Segment*>(heap::allocate(bytes_at(depth)));
  places_ = 1U << depth;
  deepest_ = 0;
  for (std::size_t index = 0; index < places_; ++index) {
    resized[index] = segments_[depth > depth_ ? index / 2 : index * 2];
    if (resized[index].depth == depth) ++deepest_;
  }
  if (depth_ > 0) heap::release(segments_, bytes_at(depth_));
  memory_ += bytes_at(depth) - bytes_at(depth_);
  segments_ = resized;
  depth_ = static_cast<std::uint8_t>(depth);
}

// Every slot of every segment is equally likely at each try, so every node is.
std::byte* Directory::random_node(Random& random) const {
  if (size_ == 0) return nullptr;
  while (true) {
    const std::size_t index = random.below(places_);
    const Segment& segment = segments_[index];
    if (index != first_of_run(index) || segment.count == 0) continue;
    const std::size_t position = random.below(segment.capacity());
    const Bucket& bucket = segment.buckets[position / Bucket::slots];
    const auto slot = static_cast<unsigned>(position % Bucket::slots);
    if (bucket.tag(slot) != 0) return bucket.node(slot);
  }
}

Cursor Directory::after_bucket(const Segment& segment, Cursor cursor) {
  return ((cursor | (bucket_width(segment) - 1)) + 1) % cursor_limit;
}

void Directory::relocate_at(Cursor cursor) {
  if (size_ == 0 || segment_of(hash_at(cursor)).home_of(hash_at(cursor)) != 0) return;
  if (cursor == 0 && depth_ > 0) {
    segments_ = static_cast<Segment*>(heap::relocate(segments_, sizeof(Segment) << depth_));
  }
  Segment& head = head_of(hash_at(cursor));
  if (head.due) head.due = static_cast<Due*>(heap::relocate(head.due, head.bucket_count() * sizeof(Due)));
  auto* buckets = static_cast<Bucket*>(heap::relocate(head.buckets, head.bucket_count() * sizeof(Bucket)));
  for (Segment& copy : std::span(&head, run_length(head))) copy.buckets = buckets;
}

void Directory::note_due(std::uint64_t hash, Due due) {
  Segment& segment = head_of(hash);
  if (!segment.due) {
    segment.add_due_times();
    memory_ += segment.bucket_count() * sizeof(Due);
  }
  segment.due[segment.home_of(hash)].include(due);
  segment.earliest.include(due);
}

void Directory::reset_due(Cursor cursor, Due due) {
  Segment& segment = head_of(hash_at(cursor));
  const std::size_t home = segment.home_of(hash_at(cursor));
  segment.due[home] = due;
  segment.earliest.include(due);
  // The walk does not come back to a segment after its last bucket.
  if (home + 1 == segment.bucket_count()) refresh_earliest(segment);
}

void Directory::refresh_earliest(Segment& segment) {
  segment.earliest = {};
  for (const Due due : std::span(segment.due, segment.bucket_count())) segment.earliest.include(due);
  if (segment.earliest != Due()) return;
  segment.release_due_times();
  memory_ -= segment.bucket_count() * sizeof(Due);
}

template <class IsWanted>
std::optional<Cursor> Directory::next_bucket(Cursor cursor, IsWanted is_wanted) {
  std::size_t home = segment_of(hash_at(cursor)).home_of(hash_at(cursor));
  for (std::size_t index = first_of_run(index_of(hash_at(cursor))); index < places_; home = 0) {
    Segment& segment = segments_[index];
    if (is_wanted(segment.earliest)) {
      for (; home < segment.bucket_count(); ++home) {
        if (is_wanted(segment.due[home]))
          return (Cursor{index} << (cursor_bits - depth_)) + home * bucket_width(segment);
      }
      refresh_earliest(segment);
    }
    index += run_length(segment);
  }
  return std::nullopt;
}

std::optional<Cursor> Directory::next_due(Cursor cursor, Tick now) {
  return next_bucket(cursor, [now](Due due) { return due.has_come(now); });
}

std::optional<Cursor> Directory::next_volatile(Cursor cursor) {
  return next_bucket(cursor, [](Due due) { return due.is_volatile(); });
}

}  // namespace aerie::store

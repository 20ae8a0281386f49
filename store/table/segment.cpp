#include "store/table/segment.h"

#include <algorithm>
#include <memory>

#include "base/invariant.h"
#include "store/memory/heap.h"

namespace aerie::store {

Segment Segment::allocate(unsigned depth, unsigned bucket_bits, bool with_due_times) {
  Segment segment{.depth = static_cast<std::uint8_t>(depth),
                  .bucket_bits = static_cast<std::uint8_t>(bucket_bits)};
  segment.buckets = static_cast<Bucket*>(heap::allocate(segment.bucket_count() * sizeof(Bucket)));
  std::uninitialized_value_construct_n(segment.buckets, segment.bucket_count());
  try {
    if (with_due_times) segment.add_due_times();
  } catch (...) {
    segment.release();
    throw;
  }
  return segment;
}

void Segment::add_due_times() {
  due = static_cast<Due*>(heap::allocate(bucket_count() * sizeof(Due)));
  std::uninitialized_fill_n(due, bucket_count(), Due());
}

void Segment::release_due_times() {
  if (due) heap::release(due, bucket_count() * sizeof(Due));
  due = nullptr;
}

void Segment::release() {
  if (buckets) heap::release(buckets, bucket_count() * sizeof(Bucket));
  buckets = nullptr;
  release_due_times();
}

// Bucket numbers here run on past the ring's ends, and bucket() wraps them, so that differences stay plain.

bool Segment::place(std::uint64_t hash, std::byte* node) const {
  const std::size_t home = home_of(hash);
  std::size_t hole = home;
  while (bucket(hole).vacant() == 0) {
    if (++hole == home + bucket_count()) return false;
  }
  while (hole > home + Bucket::furthest) {
    if (!pull_forward(hole)) return false;
  }
  const std::uint8_t tag = Bucket::tag_of(hash);
  bucket(hole).set(*SetBits(bucket(hole).vacant()), tag, node, static_cast<unsigned>(hole - home));
  if (hole != home) buckets[home].note_spill(tag);
  return true;
}

void Segment::remove(std::uint64_t hash, const std::byte* node) const {
  const std::size_t home = home_of(hash);
  std::size_t hole = home;
  const std::byte* found = search(hash, [&](Bucket& holder, unsigned slot) {
    if (holder.node(slot) != node) return false;
    hole += holder.distance(slot);
    holder.clear(slot);
    return true;
  });
  invariant(found, "a node that is erased is in the table");
  if (hole != home) recount_spills(home);
  // Only a bucket that was full has turned nodes away.
  while (std::has_single_bit(bucket(hole).vacant()) && pull_back(hole)) continue;
}

void Segment::move(std::size_t from, unsigned slot, std::size_t to) const {
  Bucket& source = bucket(from);
  const std::size_t home = from - source.distance(slot);
  const std::uint8_t tag = source.tag(slot);
  bucket(to).set(*SetBits(bucket(to).vacant()), tag, source.node(slot), static_cast<unsigned>(to - home));
  source.clear(slot);
  if (to == home) {
    recount_spills(home);
  } else {
    bucket(home).note_spill(tag);
  }
}

// Fills the hole from as far before it as possible, which moves the hole there.
bool Segment::pull_forward(std::size_t& hole) const {
  for (unsigned step = Bucket::furthest; step > 0; --step) {
    const Bucket& source = bucket(hole - step);
    for (const unsigned slot : SetBits(source.occupied())) {
      if (source.distance(slot) + step > Bucket::furthest) continue;
      move(hole - step, slot, hole);
      hole -= step;
      return true;
    }
  }
  return false;
}

// Fills the hole with a node that had to pass it by.
bool Segment::pull_back(std::size_t& hole) const {
  for (unsigned step = 1; step <= Bucket::furthest && step < bucket_count(); ++step) {
    const Bucket& source = bucket(hole + step);
    for (const unsigned slot : SetBits(source.occupied())) {
      if (source.distance(slot) < step) continue;
      move(hole + step, slot, hole);
      hole += step;
      return true;
    }
    if (source.vacant() != 0) break;
  }
  return false;
}

void Segment::recount_spills(std::size_t home) const {
  bucket(home).forget_spills();
  for (unsigned distance = 1; distance <= Bucket::furthest; ++distance) {
    const Bucket& later = bucket(home + distance);
    for (const unsigned slot : SetBits(later.occupied())) {
      if (later.distance(slot) == distance) bucket(home).note_spill(later.tag(slot));
    }
  }
}

}  // namespace aerie::store

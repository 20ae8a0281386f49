#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "store/table/bucket.h"

namespace aerie::store {

// A coarse time, in units that the table's user chooses.
using Tick = std::uint32_t;

// When some nodes are next due, and whether any of them is volatile, as a key with an expiry is and a hash
// whose fields alone expire is not:
//
//   | tick / 2 (31) | none is volatile (1) |
class Due {
 public:
  static constexpr Tick last_tick = std::numeric_limits<Tick>::max() - 2;

  // Never.
  Due() = default;
  Due(Tick tick, bool is_volatile) : bits_((tick & ~Tick{1}) | Tick{!is_volatile}) {}

  // It may be so a tick early.
  bool has_come(Tick now) const { return (bits_ & ~Tick{1}) <= now; }
  bool is_volatile() const { return (bits_ & 1) == 0; }
  void include(Due other) { bits_ = (std::min(bits_, other.bits_) & ~Tick{1}) | (bits_ & other.bits_ & 1); }
  friend bool operator==(Due, Due) = default;

 private:
  Tick bits_ = std::numeric_limits<Tick>::max();
};

// A ring of up to 128 buckets, for the hashes that share their top `depth` bits. The next bits choose a
// node's home bucket, and it lies there or in one of the three that follow. This is a plain record: the table
// copies it into its directory and decides when its memory is freed.
struct Segment {
  static constexpr unsigned max_bucket_bits = 7;

  static Segment allocate(unsigned depth, unsigned bucket_bits, bool with_due_times);
  void release();

  std::size_t bucket_count() const { return std::size_t{1} << bucket_bits; }
  std::size_t capacity() const { return bucket_count() * Bucket::slots; }
  std::size_t memory() const { return bucket_count() * (sizeof(Bucket) + (due ? sizeof(Due) : 0)); }
  std::size_t home_of(std::uint64_t hash) const { return hash << depth >> 1 >> (63 - bucket_bits); }
  Bucket& bucket(std::size_t index) const { return buckets[index & (bucket_count() - 1)]; }

  // The first node with this hash's tag and home that `accept` takes, as accept(bucket, slot).
  template <class Accept>
  [[gnu::always_inline]] std::byte* search(std::uint64_t hash, Accept accept) const {
    const std::uint8_t tag = Bucket::tag_of(hash);
    const std::size_t home = home_of(hash);
    for (unsigned distance = 0; distance <= Bucket::furthest; ++distance) {
      Bucket& candidates = bucket(home + distance);
      for (const unsigned slot : SetBits(candidates.matching(tag))) {
        std::byte* node = candidates.node(slot);
        if (candidates.distance(slot) == distance && accept(candidates, slot)) return node;
      }
      if (!buckets[home].may_have_spilled(tag)) break;
    }
    return nullptr;
  }

  // Calls visit(bucket, slot) for each node with this home.
  template <class Visit>
  void for_each_from(std::size_t home, Visit visit) const {
    const unsigned furthest = bucket(home).has_spilled() ? Bucket::furthest : 0;
    for (unsigned distance = 0; distance <= furthest; ++distance) {
      Bucket& candidates = bucket(home + distance);
      for (const unsigned slot : SetBits(candidates.occupied())) {
        if (candidates.distance(slot) == distance) visit(candidates, slot);
      }
    }
  }

  // Calls visit(node) for all nodes, having asked for them a little earlier.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t index = 0; index < bucket_count(); ++index) {
      prefetch_nodes(index + 2);
      for (const unsigned slot : SetBits(buckets[index].occupied())) visit(buckets[index].node(slot));
    }
  }
  void prefetch_nodes(std::size_t index) const {
    for (const unsigned slot : SetBits(bucket(index).occupied())) prefetch(bucket(index).node(slot), 24);
  }

  // False if no room can be made near the node's home. Neither changes `count`.
  bool place(std::uint64_t hash, std::byte* node) const;
  void remove(std::uint64_t hash, const std::byte* node) const;

  Bucket* buckets = nullptr;
  // Per home bucket, a time before which none of its nodes is due. Null while none is known to be.
  Due* due = nullptr;
  Due earliest;
  std::uint16_t count = 0;
  std::uint8_t depth = 0;
  std::uint8_t bucket_bits = 0;

  void add_due_times();
  void release_due_times();

 private:
  void move(std::size_t from, unsigned slot, std::size_t to) const;
  bool pull_forward(std::size_t& hole) const;
  bool pull_back(std::size_t& hole) const;
  void recount_spills(std::size_t home) const;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/random.h"
#include "store/table/segment.h"

namespace aerie::store {

// A position in hash order: a hash's top 39 bits, so that Lua and JavaScript can hold it in a double.
// Splits and merges leave it alone. A walk starts at 0, and is over when 0 comes back.
using Cursor = std::uint64_t;

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed);

// The part of Table that does not depend on the nodes' type: an array, indexed by a hash's top bits, of
// segments. A full segment splits alone and sparse neighbours merge, so no step takes long. A segment that is
// shallower than the directory fills a run of places, of which the first alone has its count and due times.
class Directory {
 public:
  using KeyOf = std::string_view (*)(const std::byte* node);
  static constexpr unsigned cursor_bits = 39;
  // All cursors are below this.
  static constexpr Cursor cursor_limit = Cursor{1} << cursor_bits;

  Directory(KeyOf key_of, std::uint64_t seed) : key_of_(key_of), seed_(seed) {}
  Directory(Directory&& other) noexcept;
  Directory& operator=(Directory&& other) noexcept;
  ~Directory() { clear(); }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::uint64_t hash(std::string_view key) const { return hash_bytes(key, seed_); }
  std::uint64_t seed() const { return seed_; }
  static Cursor cursor_of(std::uint64_t hash) { return hash >> (64 - cursor_bits); }
  bool starts_bucket(Cursor cursor) const { return cursor % bucket_width(segment_of(hash_at(cursor))) == 0; }
  // The table's own bytes, without its nodes.
  std::size_t memory() const { return memory_; }

  // Hints, to be given in this order and some time apart, before a look-up.
  void prefetch_segment(std::uint64_t hash) const {
    prefetch_line(&segment_of(hash));
    prefetch_line(&segment_of(hash), sizeof(Segment) - 1);
  }
  const Bucket& home_of(std::uint64_t hash) const {
    const Segment& segment = segment_of(hash);
    return segment.buckets[segment.home_of(hash)];
  }
  void prefetch_bucket(std::uint64_t hash) const { prefetch_line(&home_of(hash)); }
  struct Guess {
    // The node that is probably meant, or null.
    std::byte* node;
    // Whether that may lie in a later bucket, which has been asked for instead, so that
    // prefetch_spilled_node() can follow.
    bool may_have_spilled;
  };
  static Guess prefetch_node(const Bucket& home, std::uint64_t hash) {
    // No branches: each wrong prediction would hold up the misses of the look-ups that follow.
    const std::uint8_t tag = Bucket::tag_of(hash);
    const unsigned matches = home.matching(tag);
    const std::uintptr_t found = -std::uintptr_t{matches != 0};
    const std::uintptr_t node =
        reinterpret_cast<std::uintptr_t>(home.node(*SetBits(matches | 1U << (Bucket::slots - 1)))) & found;
    prefetch_head(
        reinterpret_cast<std::byte*>(node | (reinterpret_cast<std::uintptr_t>(&home + 1) & ~found)));
    return {reinterpret_cast<std::byte*>(node), (home.may_have_spilled(tag) & ~found) != 0};
  }
  Guess prefetch_node(std::uint64_t hash) const { return prefetch_node(home_of(hash), hash); }
  std::byte* prefetch_spilled_node(std::uint64_t hash) const;

  // A hint, some time before note_due().
  void prefetch_due(std::uint64_t hash) const {
    const Segment& segment = segments_[first_of_run(index_of(hash))];
    if (segment.due) prefetch_line(&segment.due[segment.home_of(hash)]);
  }

  // Due times, kept per bucket, let a walk go straight to the nodes that may have expired.
  void note_due(std::uint64_t hash, Due due);
  // The first bucket from `cursor` on that is due by `now`, or that may have a volatile node. These free the
  // due times of the segments that they find to have none.
  std::optional<Cursor> next_due(Cursor cursor, Tick now);
  std::optional<Cursor> next_volatile(Cursor cursor);
  // Replaces the due time of a bucket that one of them gave.
  void reset_due(Cursor cursor, Due due);

  // A step of a walk that grows the table until `count` nodes fit, which is quicker than splitting it as
  // they come. Gives the next cursor, or none at the end.
  std::optional<Cursor> make_room(Cursor cursor, std::size_t count);

  // Frees the table's own memory, and forgets its nodes.
  void clear() noexcept;

 protected:
  static std::uint64_t hash_at(Cursor cursor) { return cursor << (64 - cursor_bits); }
  static Cursor bucket_width(const Segment& segment) {
    return Cursor{1} << (cursor_bits - segment.depth - segment.bucket_bits);
  }
  static Cursor after_bucket(const Segment& segment, Cursor cursor);

  const Segment& segment_of(std::uint64_t hash) const { return segments_[index_of(hash)]; }
  void insert_node(std::uint64_t hash, std::byte* node);
  void erase_node(std::uint64_t hash, const std::byte* node) noexcept;
  std::byte* random_node(Random& random) const;
  // Moves the table's own memory that starts at this bucket, if compaction asks for it.
  void relocate_at(Cursor cursor);

  // The segment to dispose of next, and the freeing of it.
  const Segment& last_segment() const { return segments_[first_of_run(places_ - 1)]; }
  void drop_last_segment() noexcept;

 private:
  static Segment vacant_segment();
  std::size_t index_of(std::uint64_t hash) const { return hash >> 1 >> (63 - depth_); }
  std::size_t run_length(const Segment& segment) const { return std::size_t{1} << (depth_ - segment.depth); }
  std::size_t first_of_run(std::size_t index) const { return index & ~(run_length(segments_[index]) - 1); }
  Segment& head_of(std::uint64_t hash) { return segments_[first_of_run(index_of(hash))]; }

  static void prefetch_head(const std::byte* node) {
    prefetch_line(node);
    prefetch_line(node, cache_line - 4);
  }
  template <class IsWanted>
  std::optional<Cursor> next_bucket(Cursor cursor, IsWanted is_wanted);
  void refresh_earliest(Segment& segment);
  void grow(std::uint64_t hash);
  void shrink(std::uint64_t hash);
  bool rebuild(std::uint64_t hash, unsigned depth, unsigned bucket_bits);
  bool pour(const Segment& source, std::span<Segment> targets) const;
  void install(std::size_t first, const Segment& segment);
  void retire(Segment segment) noexcept;
  void set_depth(unsigned depth);

  Segment only_ = vacant_segment();
  Segment* segments_ = &only_;
  KeyOf key_of_;
  std::uint64_t seed_;
  std::size_t size_ = 0;
  std::size_t memory_ = 0;
  // 2 ^ depth_, but for a table that is being disposed of.
  std::uint32_t places_ = 1;
  // How many segments are as deep as the directory.
  std::uint32_t deepest_ = 0;
  std::uint8_t depth_ = 0;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/murmur.h"
#include "store/containers/probabilistic_type.h"
#include "store/keyspace/flat_arrays.h"
#include "store/types/cuckoo/layout.h"

// A cuckoo filter is a stack of layers. A layer is an array of buckets, a bucket a few one-byte slots, and a
// slot an item's fingerprint, or 0 if it is free. A fingerprint may be in either of two buckets, and each of
// those follows from the other, so it can be moved to make room. Where that fails, a layer is added. layout.h
// has the sizes, and rdb.cpp saves and loads them.
//
// Every choice of a slot is the one that Redis makes, so a filter gives the same answers in both.
namespace aerie::store {

struct CuckooHash {
  explicit CuckooHash(std::string_view item)
      : bucket(murmur_hash_64(item, 0)), fingerprint(static_cast<char>(bucket % 255 + 1)) {}
  CuckooHash(std::uint64_t one_bucket, char stored) : bucket(one_bucket), fingerprint(stored) {}

  std::uint64_t other_bucket() const {
    return bucket ^ static_cast<std::uint8_t>(fingerprint) * std::uint64_t{0x5bd1e995};
  }

  // A layer takes as many of the low bits as it needs.
  std::uint64_t bucket;
  char fingerprint;
};

class CuckooFilter final : public ProbabilisticObject<CuckooFilter, Type::cuckoo> {
 public:
  using Hash = CuckooHash;
  static constexpr std::string_view type_name = "MBbloomCF";

  enum class Added : std::uint8_t {
    yes,
    full,       // It does not grow, or the next layer would pass a limit.
    no_memory,  // The next layer would pass the caller's budget, or the heap has refused it.
  };

  // With every slot free.
  void init(const CuckooLayout& layout);
  // For a reader, which adds the layers' arrays itself.
  void set_layout(const CuckooLayout& layout) { layout_ = layout; }

  bool contains(CuckooHash hash) const;
  // A bucket counts twice if the item's two are the same one.
  std::uint64_t count(CuckooHash hash) const;
  // Only `yes` changes anything.
  Added add(CuckooHash hash, std::size_t budget);
  // Removes one copy, if there is one. After many, it moves fingerprints to older layers.
  bool remove(CuckooHash hash);
  // Moves as many fingerprints to older layers as fit there, and drops the newest layers if they are then
  // empty.
  void compact() { compact(Reach::all_layers); }
  // The table of the layers, and then an item's buckets.
  void prefetch_tables() const { arrays_.prefetch_newest(); }
  void prefetch(CuckooHash hash) const;

  const CuckooLayout& layout() const { return layout_; }
  const FlatArrays& arrays() const { return arrays_; }
  FlatArrays& arrays() { return arrays_; }

  void add_to_digest(Digest& digest) const { arrays_.add_to_digest(digest.then(layout_.header())); }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + arrays_.memory(); }
  bool dispose_some() override { return arrays_.dispose_some(); }

 private:
  enum class Reach : bool { until_one_stays, all_layers };

  std::size_t first_slot(std::size_t layer, std::uint64_t bucket) const;
  std::optional<std::size_t> find_in_bucket(std::size_t layer, std::uint64_t bucket, char wanted) const;
  // The first slot of the item's two buckets that holds `wanted`.
  std::optional<std::size_t> find(std::size_t layer, CuckooHash hash, char wanted) const;
  char exchange(std::size_t layer, std::size_t slot, char fingerprint);
  bool put_in_free_slot(std::size_t layer, CuckooHash hash);
  bool put_by_evicting(CuckooHash hash);
  void compact(Reach reach);
  bool move_to_older_layers(std::size_t layer);
  std::uint64_t relocate_some(std::uint64_t cursor) override { return arrays_.relocate_some(cursor); }

  FlatArrays arrays_;
  CuckooLayout layout_;
};

}  // namespace aerie::store

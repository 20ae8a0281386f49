#include "store/types/cuckoo/cuckoo_filter.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "store/memory/tidying.h"

namespace aerie::store {
namespace {

constexpr char free_slot = 0;

}  // namespace

void CuckooFilter::init(const CuckooLayout& layout) {
  layout_ = layout;
  for (std::uint64_t layer = 0; layer < layout.layers; ++layer)
    arrays_.push_back(layout.slots_of(layer).value_or(0));
}

std::size_t CuckooFilter::first_slot(std::size_t layer, std::uint64_t bucket) const {
  const std::uint64_t buckets = layout_.buckets
                                << layer * static_cast<std::size_t>(std::countr_zero(layout_.expansion));
  return (bucket & (buckets - 1)) * layout_.bucket_size;
}

std::optional<std::size_t> CuckooFilter::find_in_bucket(std::size_t layer, std::uint64_t bucket,
                                                        char wanted) const {
  const char* const slots = arrays_[layer].data();
  const std::size_t first = first_slot(layer, bucket);
  for (std::size_t slot = first; slot < first + layout_.bucket_size; ++slot) {
    if (slots[slot] == wanted) return slot;
  }
  return std::nullopt;
}

std::optional<std::size_t> CuckooFilter::find(std::size_t layer, CuckooHash hash, char wanted) const {
  const std::optional<std::size_t> slot = find_in_bucket(layer, hash.bucket, wanted);
  return slot ? slot : find_in_bucket(layer, hash.other_bucket(), wanted);
}

char CuckooFilter::exchange(std::size_t layer, std::size_t slot, char fingerprint) {
  return std::exchange(*arrays_.edit(layer, slot, 1), fingerprint);
}

bool CuckooFilter::contains(CuckooHash hash) const {
  for (std::size_t layer = layout_.layers; layer-- > 0;) {
    if (find(layer, hash, hash.fingerprint)) return true;
  }
  return false;
}

std::uint64_t CuckooFilter::count(CuckooHash hash) const {
  std::int64_t count = 0;
  for (std::size_t layer = 0; layer < layout_.layers; ++layer) {
    for (const std::uint64_t bucket : {hash.bucket, hash.other_bucket()}) {
      const std::string_view slots = arrays_[layer].substr(first_slot(layer, bucket), layout_.bucket_size);
      count += std::ranges::count(slots, hash.fingerprint);
    }
  }
  return static_cast<std::uint64_t>(count);
}

bool CuckooFilter::put_in_free_slot(std::size_t layer, CuckooHash hash) {
  const std::optional<std::size_t> slot = find(layer, hash, free_slot);
  if (slot) exchange(layer, *slot, hash.fingerprint);
  return slot.has_value();
}

// In the newest layer. Each round the fingerprint takes another's slot, which then tries its own other
// bucket.
bool CuckooFilter::put_by_evicting(CuckooHash hash) {
  const std::size_t layer = layout_.layers - 1;
  const auto swap = [&](std::uint64_t round) {
    const std::size_t slot = first_slot(layer, hash.bucket) + round % layout_.bucket_size;
    hash.fingerprint = exchange(layer, slot, hash.fingerprint);
  };
  for (std::uint64_t round = 0; round < layout_.max_iterations; ++round) {
    swap(round);
    hash.bucket = hash.other_bucket();
    if (const std::optional<std::size_t> slot = find_in_bucket(layer, hash.bucket, free_slot)) {
      exchange(layer, *slot, hash.fingerprint);
      return true;
    }
  }
  // The same way back, so that it is the new item that is left out.
  for (std::uint64_t round = layout_.max_iterations; round-- > 0;) {
    hash.bucket = hash.other_bucket();
    swap(round);
  }
  return false;
}

CuckooFilter::Added CuckooFilter::add(CuckooHash hash, std::size_t budget) {
  bool is_placed = false;
  for (std::size_t layer = layout_.layers; !is_placed && layer-- > 0;)
    is_placed = put_in_free_slot(layer, hash);
  if (!is_placed && !put_by_evicting(hash)) {
    const std::optional<std::uint64_t> slots = layout_.slots_of(layout_.layers);
    if (!slots) return Added::full;
    if (*slots > budget || !if_memory_allows([&] { arrays_.push_back(*slots); })) return Added::no_memory;
    put_in_free_slot(layout_.layers++, hash);
  }
  ++layout_.items;
  return Added::yes;
}

bool CuckooFilter::remove(CuckooHash hash) {
  for (std::size_t layer = layout_.layers; layer-- > 0;) {
    const std::optional<std::size_t> slot = find(layer, hash, hash.fingerprint);
    if (!slot) continue;
    exchange(layer, *slot, free_slot);
    // LOADCHUNK can bring more fingerprints than its header counts.
    if (layout_.items > 0) --layout_.items;
    ++layout_.deletes;
    if (layout_.layers > 1 && layout_.deletes > layout_.items / 10) compact(Reach::until_one_stays);
    return true;
  }
  return false;
}

void CuckooFilter::compact(Reach reach) {
  for (std::size_t layer = layout_.layers - 1; layer > 0; --layer) {
    const bool is_emptied = move_to_older_layers(layer);
    if (!is_emptied && reach == Reach::until_one_stays) break;
    if (is_emptied && layer == layout_.layers - 1) {
      arrays_.pop_back();
      --layout_.layers;
    }
  }
  layout_.deletes = 0;
}

// An older layer has no more buckets, so the bucket that a fingerprint is in says which two it has there.
bool CuckooFilter::move_to_older_layers(std::size_t layer) {
  const std::string_view slots = arrays_[layer];
  bool is_emptied = true;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    while (slot + 8 < slots.size() && load<std::uint64_t>(slots.data() + slot) == 0) slot += 8;
    if (slots[slot] == free_slot) continue;
    const CuckooHash hash(slot / layout_.bucket_size, slots[slot]);
    std::size_t older = 0;
    while (older < layer && !put_in_free_slot(older, hash)) ++older;
    if (older < layer) {
      exchange(layer, slot, free_slot);
    } else {
      is_emptied = false;
    }
  }
  return is_emptied;
}

void CuckooFilter::prefetch(CuckooHash hash) const {
  constexpr std::size_t max_layers = 6;
  for (std::size_t age = 0; age < std::min(layout_.layers, max_layers); ++age) {
    const std::size_t layer = layout_.layers - 1 - age;
    prefetch_line(arrays_[layer].data(), first_slot(layer, hash.bucket));
    prefetch_line(arrays_[layer].data(), first_slot(layer, hash.other_bucket()));
  }
}

}  // namespace aerie::store

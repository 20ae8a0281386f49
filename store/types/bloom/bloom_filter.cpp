#include "store/types/bloom/bloom_filter.h"

#include <algorithm>
#include <optional>

#include "store/memory/tidying.h"

namespace aerie::store {
namespace {

bool is_set(const char* bits, std::uint64_t bit) {
  return (static_cast<std::uint8_t>(bits[bit / 8]) >> bit % 8 & 1) != 0;
}

}  // namespace

void BloomFilter::init(const BloomLayout& layout) {
  growth_ = layout.growth;
  for (const BloomLayer& layer : layout.layers) push_layer(layer);
}

void BloomFilter::push_layer(const BloomLayer& layer) {
  // First, so that nothing can fail once there is an array.
  layers_.resize(arrays_.count() + 1);
  arrays_.push_back(layer.bytes());
  describe_last_layer(layer);
}

void BloomFilter::describe_last_layer(const BloomLayer& layer) {
  layers_.resize(arrays_.count());
  layers_[arrays_.count() - 1] = {layer, UINT64_MAX / layer.bits};
}

bool BloomFilter::contains(BloomHash hash) const {
  for (std::size_t index = arrays_.count(); index-- > 0;) {
    const Layer& layer = layers_[index];
    const char* const bits = arrays_[index].data();
    std::uint64_t left = layer.hashes;
    for (std::uint64_t sum = hash.start; left > 0 && is_set(bits, layer.bit_at(sum)); sum += hash.step)
      --left;
    if (left == 0) return true;
  }
  return false;
}

BloomFilter::Added BloomFilter::add(BloomHash hash, std::size_t budget) {
  if (contains(hash)) return Added::was_there;
  if (const Layer& last = layers_[arrays_.count() - 1]; last.items >= last.capacity) {
    if (!growth_.scales) return Added::full;
    std::uint64_t capacity = 0;
    if (arrays_.count() == FlatArrays::max_count ||
        __builtin_mul_overflow(last.capacity, growth_.expansion, &capacity))
      return Added::too_big;
    const std::optional<BloomLayer> next = BloomLayer::sized_for(capacity, last.error / 2);
    if (!next) return Added::too_big;
    if (next->bytes() > budget || !if_memory_allows([&] { push_layer(*next); })) return Added::no_memory;
  }
  const std::size_t newest = arrays_.count() - 1;
  ++layers_[newest].items;
  // A copy, which the stores below cannot be taken to change.
  const Layer layer = layers_[newest];
  for (std::uint64_t left = layer.hashes, sum = hash.start; left > 0; --left, sum += hash.step) {
    const std::uint64_t bit = layer.bit_at(sum);
    char* const byte = arrays_.edit(newest, bit / 8, 1);
    *byte = static_cast<char>(*byte | 1 << bit % 8);
  }
  return Added::yes;
}

void BloomFilter::prefetch_tables() const {
  arrays_.prefetch_newest();
  aerie::prefetch(&layers_[arrays_.count() - 1], sizeof(Layer));
}

void BloomFilter::prefetch(BloomHash hash) const {
  // An older layer is half ones, and seldom has the item, so a search there mostly ends within three bits.
  constexpr std::uint64_t max_in_older = 3;
  constexpr std::uint64_t max_in_newest = 24;
  constexpr std::size_t max_layers = 6;
  const std::size_t count = arrays_.count();
  for (std::size_t age = 0; age < std::min(count, max_layers); ++age) {
    const Layer& layer = layers_[count - 1 - age];
    const char* const bits = arrays_[count - 1 - age].data();
    std::uint64_t sum = hash.start;
    for (auto left = std::min(layer.hashes, age == 0 ? max_in_newest : max_in_older); left > 0; --left) {
      prefetch_line(bits, layer.bit_at(sum) / 8);
      sum += hash.step;
    }
  }
}

BloomLayout BloomFilter::layout() const {
  return {growth_, {layers_.begin(), layers_.begin() + arrays_.count()}};
}

std::uint64_t BloomFilter::items() const {
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < arrays_.count(); ++index) sum += layers_[index].items;
  return sum;
}

void BloomFilter::add_to_digest(Digest& digest) const {
  arrays_.add_to_digest(digest.then(layout().header()));
}

std::size_t BloomFilter::memory() const {
  return heap::rounded(sizeof *this) + layers_.memory() + arrays_.memory();
}

std::uint64_t BloomFilter::relocate_some(std::uint64_t cursor) {
  if (cursor == 0) layers_.relocate();
  return arrays_.relocate_some(cursor);
}

}  // namespace aerie::store

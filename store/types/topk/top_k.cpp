#include "store/types/topk/top_k.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <utility>

#include "base/murmur.h"

namespace aerie::store {
namespace {

std::uint32_t fingerprint_of(std::string_view item) { return murmur_hash_32(item, 1919); }

// By squaring, which unlike pow() gives the same bits on every machine.
double power(double base, std::uint32_t exponent) {
  // Below the least that is ever drawn.
  constexpr double negligible = 0x1p-100;
  double result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (base < negligible) return 0;
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

// How many of `trials` pass before the first success, where each has this chance. One draw decides it.
std::uint32_t failures_before_success(double chance, std::uint32_t trials, Random& random) {
  const double draw = static_cast<double>((random.next() >> 11) + 1) * 0x1p-53;
  const double failing = 1 - chance;
  if (draw > failing) return 0;
  if (draw <= power(failing, trials)) return trials;
  std::uint32_t passed = 1;
  while (trials - passed > 1) {
    const std::uint32_t middle = (passed + trials) / 2;
    (draw <= power(failing, middle) ? passed : trials) = middle;
  }
  return passed;
}

}  // namespace

bool TopK::Shape::is_valid() const {
  return k > 0 && k <= max_k && width > 0 && depth > 0 && depth <= max_depth &&
         width <= FlatArrays::max_size / sizeof(Counter) / depth && decay > 0 && decay <= 1;
}

TopK::TopK(const TopK& other)
    : ProbabilisticObject(other), arrays_(other.arrays_), shape_(other.shape_), additions_(other.additions_) {
  try {
    while (!has_all_items()) give_next_item(other.leader(leaders_with_items_).item());
  } catch (...) {
    while (TopK::dispose_some()) continue;
    throw;
  }
}

TopK::TopK(TopK&& other) noexcept
    : arrays_(std::move(other.arrays_)),
      shape_(other.shape_),
      item_memory_(std::exchange(other.item_memory_, 0)),
      leaders_with_items_(std::exchange(other.leaders_with_items_, 0)),
      additions_(other.additions_) {}

TopK::~TopK() {
  while (TopK::dispose_some()) continue;
}

void TopK::init(const Shape& shape) {
  arrays_.push_back(shape.counter_bytes());
  arrays_.push_back(shape.leader_bytes());
  shape_ = shape;
  leaders_with_items_ = static_cast<std::uint32_t>(shape.k);
}

void TopK::set_head(const Shape& shape, std::uint32_t additions) {
  shape_ = shape;
  additions_ = additions;
}

void TopK::give_next_item(std::string_view item) {
  Leader next = leader(leaders_with_items_);
  copy_item(next, item);
  set_leader(leaders_with_items_++, next);
}

void TopK::copy_item(Leader& leader, std::string_view item) {
  // It is saved with a zero byte after it.
  if (item.size() >= UINT32_MAX) throw std::length_error("an item is longer than 4 GB");
  leader.bytes = item.empty() ? nullptr : static_cast<char*>(heap::allocate(item.size()));
  leader.size = static_cast<std::uint32_t>(item.size());
  leader.generation = arrays_.generation();
  if (item.empty()) return;
  std::memcpy(leader.bytes, item.data(), item.size());
  item_memory_ += heap::rounded(item.size());
}

void TopK::release_item(const Leader& leader) noexcept {
  if (!leader.bytes) return;
  item_memory_ -= heap::rounded(leader.size);
  arrays_.release_block(leader.bytes, leader.size, leader.generation);
}

void TopK::set_leader(std::size_t index, const Leader& leader) {
  put(arrays_.edit(leader_array, index * sizeof leader, sizeof leader), leader);
}

std::size_t TopK::offset_of(std::string_view item, std::uint32_t row) const {
  const std::size_t column = murmur_hash_32(item, row) % static_cast<std::uint32_t>(shape_.width);
  return (row * shape_.width + column) * sizeof(Counter);
}

TopK::Counter TopK::after_adding(Counter counter, std::uint32_t fingerprint, std::uint32_t units,
                                 Random& random) const {
  if (counter.count == 0) return {fingerprint, units};
  if (counter.fingerprint == fingerprint)
    return {fingerprint, counter.count + std::min(units, UINT32_MAX - counter.count)};
  if (shape_.decay == 1) {
    if (units < counter.count) return {counter.fingerprint, counter.count - units};
    return {fingerprint, units - counter.count + 1};
  }
  for (; units > 0; --units) {
    units -= failures_before_success(power(shape_.decay, counter.count), units, random);
    if (units == 0) break;
    // The unit that takes a counter over is also the first that it counts.
    if (--counter.count == 0) return {fingerprint, units};
  }
  return counter;
}

std::optional<std::string> TopK::add(std::string_view item, std::uint32_t increment) {
  const std::uint32_t fingerprint = fingerprint_of(item);
  Random random(std::uint64_t{fingerprint} << 32 | additions_);
  struct Update {
    std::size_t offset;
    Counter counter;
  };
  std::array<Update, Shape::max_depth> updates;
  std::uint32_t count = 0;
  for (std::uint32_t row = 0; row < shape_.depth; ++row) {
    const std::size_t offset = offset_of(item, row);
    const Counter counter = after_adding(counter_at(offset), fingerprint, increment, random);
    updates[row] = {offset, counter};
    if (counter.fingerprint == fingerprint) count = std::max(count, counter.count);
  }

  std::optional<std::string> expelled;
  if (const Leader least = leader(0); count >= least.count) {
    const std::optional<std::size_t> index = find_leader(item, fingerprint);
    Leader updated = index ? leader(*index) : Leader{.fingerprint = fingerprint};
    if (!index) {
      // These two allocate, so they come before any change.
      if (least.is_taken()) expelled.emplace(least.item());
      copy_item(updated, item);
      release_item(least);
    }
    updated.count = count;
    sink(index.value_or(0), updated);
  }
  for (std::size_t row = 0; row < shape_.depth; ++row)
    put(arrays_.edit(counter_array, updates[row].offset, sizeof(Counter)), updates[row].counter);
  ++additions_;
  return expelled;
}

// Ties go as in Redis, since they decide who is expelled: to the left child, and only in the first step.
void TopK::sink(std::size_t index, const Leader& sinking) {
  for (bool is_first = true; 2 * index + 1 < shape_.k; is_first = false) {
    std::size_t child = 2 * index + 1;
    if (child + 1 < shape_.k && leader(child + 1).count < leader(child).count) ++child;
    const Leader rising = leader(child);
    if (rising.count > sinking.count || (rising.count == sinking.count && !is_first)) break;
    set_leader(std::exchange(index, child), rising);
  }
  set_leader(index, sinking);
}

// From the end, where the frequent items are.
std::optional<std::size_t> TopK::find_leader(std::string_view item, std::uint32_t fingerprint) const {
  for (std::size_t index = shape_.k; index-- > 0;) {
    if (leader(index).fingerprint == fingerprint && leader(index).item() == item) return index;
  }
  return std::nullopt;
}

bool TopK::is_leader(std::string_view item) const {
  return find_leader(item, fingerprint_of(item)).has_value();
}

std::uint32_t TopK::estimate(std::string_view item) const {
  const std::uint32_t fingerprint = fingerprint_of(item);
  // A leader's counters that have been worn down below the heap's least count say nothing about it.
  const std::uint32_t least = find_leader(item, fingerprint) ? leader(0).count : 0;
  std::uint32_t count = 0;
  for (std::uint32_t row = 0; row < shape_.depth; ++row) {
    const Counter counter = counter_at(offset_of(item, row));
    if (counter.fingerprint == fingerprint && counter.count >= least) count = std::max(count, counter.count);
  }
  return count;
}

std::vector<TopK::Leader> TopK::ranking() const {
  std::vector<Leader> leaders;
  for (std::size_t index = 0; index < shape_.k; ++index) {
    if (leader(index).count > 0) leaders.push_back(leader(index));
  }
  std::ranges::stable_sort(leaders, std::greater(), &Leader::count);
  return leaders;
}

void TopK::add_to_digest(Digest& digest) const {
  digest.then(shape_.width).then(std::bit_cast<std::uint64_t>(shape_.decay)).then(additions_);
  digest.then(arrays_[counter_array]);
  for (std::size_t index = 0; index < shape_.k; ++index) {
    const Leader one = leader(index);
    digest.then(std::uint64_t{one.fingerprint} << 32 | one.count).then(one.item());
  }
}

bool TopK::dispose_some() {
  for (int left = 512; left > 0 && leaders_with_items_ > 0; --left)
    release_item(leader(--leaders_with_items_));
  return leaders_with_items_ > 0 || arrays_.dispose_some();
}

std::uint64_t TopK::relocate_some(std::uint64_t cursor) {
  // Two arrays take one step.
  if (cursor == 0) arrays_.relocate_some(0);
  for (std::size_t work = 0; work < std::size_t{64} * 1024 && cursor < shape_.k; ++cursor) {
    Leader one = leader(cursor);
    work += 128 + one.size;
    if (!one.bytes || !heap::should_move(one.bytes, one.size)) continue;
    one.bytes = static_cast<char*>(heap::relocate(one.bytes, one.size));
    set_leader(cursor, one);
  }
  return cursor < shape_.k ? cursor : 0;
}

}  // namespace aerie::store

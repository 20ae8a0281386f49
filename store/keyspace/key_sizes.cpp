#include "store/keyspace/key_sizes.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "store/keyspace/type_descriptor.h"

namespace aerie::store {
namespace {

// The order of its length as text, without printing it.
std::size_t order_of(std::int64_t number) {
  const auto exceeds = [](std::uint64_t size, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                          std::uint64_t d) {
    return std::size_t{1} + (size > a) + (size > b) + (size > c) + (size > d);
  };
  const auto bits = static_cast<std::uint64_t>(number);
  if (number < 0) [[unlikely]]
    return exceeds(-bits, 0, 99, 999'999, 99'999'999'999'999);
  return exceeds(bits, 9, 999, 9'999'999, 999'999'999'999'999);
}

[[gnu::noinline]] std::size_t length_of(const Entry& entry) {
  constexpr std::size_t longest = (std::size_t{1} << (KeySizes::orders - 1)) - 1;
  return std::min(descriptor_of(entry.type()).length(ReadOnlyValue(entry)), longest);
}

}  // namespace

[[gnu::flatten]] std::size_t& KeySizes::count_for(const Entry& entry) {
  auto& counts = counts_[static_cast<std::size_t>(entry.type())];
  if (entry.form() == Form::integer) return counts[order_of(entry.integer())];
  const bool is_text = !entry.is_compressed() && entry.is(Type::string);
  return counts[std::bit_width(is_text ? entry.bytes().size() : length_of(entry))];
}

[[gnu::noinline]] void KeySizes::count_memory(const Entry& entry, int sign) {
  memory_by_slot_[slot_of(entry.key())] += sign * static_cast<std::int64_t>(entry.memory());
}

void KeySizes::forget_memory_of(const SlotSet& slots) {
  if (memory_by_slot_.empty()) return;
  for (const Slot slot : slots) memory_by_slot_[slot] = 0;
}

}  // namespace aerie::store

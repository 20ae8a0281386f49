#include "store/types/string/kernels.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "store/types/string/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aerie::store::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t widest = 64;
using Bytes = hn::CappedTag<std::uint8_t, widest>;

HWY_INLINE auto load_bytes(const char* from) {
  return hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(from));
}

#if HWY_TARGET != HWY_SCALAR
using Words = hn::Repartition<std::uint64_t, Bytes>;
constexpr std::size_t vectors_per_round = 16;

HWY_INLINE std::size_t sum_of(hn::Vec<Words> sums) { return hn::GetLane(hn::SumOfLanes(Words(), sums)); }
HWY_INLINE auto ones_by_word(hn::Vec<Bytes> bits) { return hn::SumsOf8(hn::PopulationCount(bits)); }

// Adds two vectors to `sum`, each bit by itself, and gives the carries.
HWY_INLINE auto add_bits(hn::Vec<Bytes>& sum, hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
  const auto differ = hn::Xor(a, b);
  const auto carries = hn::OrAnd(hn::And(a, b), differ, sum);
  sum = hn::Xor(sum, differ);
  return carries;
}

// Harley and Seal's method. Counting a vector's bits takes more instructions than adding them to others, so
// only the carries out of 16 vectors are counted.
HWY_INLINE std::size_t count_in_rounds(const char* from, std::size_t rounds) {
  auto ones = hn::Zero(Bytes());
  auto twos = ones;
  auto fours = ones;
  auto eights = ones;
  auto sixteens = hn::Zero(Words());
  const auto add_2 = [&]() HWY_ATTR {
    const std::size_t step = hn::Lanes(Bytes());
    from += 2 * step;
    return add_bits(ones, load_bytes(from - 2 * step), load_bytes(from - step));
  };
  const auto add_4 = [&]() HWY_ATTR { return add_bits(twos, add_2(), add_2()); };
  const auto add_8 = [&]() HWY_ATTR { return add_bits(fours, add_4(), add_4()); };
  for (; rounds > 0; --rounds) sixteens = hn::Add(sixteens, ones_by_word(add_bits(eights, add_8(), add_8())));
  return 16 * sum_of(sixteens) + 8 * sum_of(ones_by_word(eights)) + 4 * sum_of(ones_by_word(fours)) +
         2 * sum_of(ones_by_word(twos)) + sum_of(ones_by_word(ones));
}
#endif

[[gnu::flatten]] std::size_t run_count_ones(std::string_view bytes) {
  std::size_t count = 0;
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  const std::size_t round = vectors_per_round * hn::Lanes(Bytes());
  if (bytes.size() >= widest + round) {
    // A load across two cache lines takes twice as long.
    for (; reinterpret_cast<std::uintptr_t>(&bytes[at]) % widest != 0; ++at)
      count += hwy::PopCount(static_cast<std::uint8_t>(bytes[at]));
    const std::size_t rounds = (bytes.size() - at) / round;
    count += count_in_rounds(&bytes[at], rounds);
    at += rounds * round;
  }
#endif
  for (; at + 8 <= bytes.size(); at += 8) count += hwy::PopCount(load<std::uint64_t>(&bytes[at]));
  for (; at < bytes.size(); ++at) count += hwy::PopCount(static_cast<std::uint8_t>(bytes[at]));
  return count;
}

template <Logic logic, class Tag>
HWY_INLINE std::size_t combine_from(Tag tag, std::size_t at, const char* first, const char* second,
                                    std::span<char> out) {
  for (; at + hn::Lanes(tag) <= out.size(); at += hn::Lanes(tag)) {
    const auto a = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(first + at));
    const auto b = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(second + at));
    auto result = hn::Not(a);
    if constexpr (logic == Logic::both) result = hn::And(a, b);
    if constexpr (logic == Logic::either) result = hn::Or(a, b);
    if constexpr (logic == Logic::differ) result = hn::Xor(a, b);
    if constexpr (logic == Logic::first_only) result = hn::AndNot(b, a);
    hn::StoreU(result, tag, reinterpret_cast<std::uint8_t*>(&out[at]));
  }
  return at;
}

template <Logic logic>
HWY_INLINE void combine_with(const char* first, const char* second, std::span<char> out) {
  const hn::CappedTag<std::uint8_t, 1> single;
  const std::size_t unaligned = std::min(-reinterpret_cast<std::uintptr_t>(out.data()) % widest, out.size());
  std::size_t at = combine_from<logic>(single, 0, first, second, out.first(unaligned));
  at = combine_from<logic>(Bytes(), at, first, second, out);
  combine_from<logic>(single, at, first, second, out);
}

void run_combine(Logic logic, const char* first, const char* second, std::span<char> out) {
  switch (logic) {
    case Logic::both: return combine_with<Logic::both>(first, second, out);
    case Logic::either: return combine_with<Logic::either>(first, second, out);
    case Logic::differ: return combine_with<Logic::differ>(first, second, out);
    case Logic::first_only: return combine_with<Logic::first_only>(first, second, out);
    case Logic::not_first: return combine_with<Logic::not_first>(first, second, out);
  }
}

// Four registers fill three bytes, and in a vector get four. Bytes are shuffled only within blocks of 16, so
// each block has 12 of them. The last vector would reach past the end of the packed bytes.
#if HWY_TARGET != HWY_SCALAR
using Pairs = hn::Repartition<std::uint16_t, Bytes>;
using Groups = hn::Repartition<std::uint32_t, Bytes>;

HWY_INLINE auto register_bits(unsigned shift) { return hn::Set(Groups(), 63U << shift); }

HWY_INLINE auto load_blocks(const char* packed) {
#if HWY_TARGET == HWY_AVX2
  // Quicker than moving lanes between the halves.
  const hn::Half<Bytes> half;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(packed);
  return hn::Combine(Bytes(), hn::LoadU(half, bytes + 12), hn::LoadU(half, bytes));
#else
  alignas(widest) static constexpr std::int32_t lanes[]{0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
  const auto groups = hn::BitCast(Groups(), load_bytes(packed));
  return hn::BitCast(Bytes(), hn::TableLookupLanes(groups, hn::SetTableIndices(Groups(), lanes)));
#endif
}

// For 64 registers. It reads up to 64 bytes.
HWY_INLINE void raise_widest(const char* packed, std::uint8_t* registers) {
  alignas(16) static constexpr std::uint8_t to_pairs[]{0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11};
  // Puts both pairs of a group in the top 12 of their 16 bits.
  const auto to_top = hn::BitCast(Pairs(), hn::Set(Groups(), 1U << 16 | 1U << 4));
  for (std::size_t at = 0; at < widest; at += hn::Lanes(Bytes())) {
    const auto bytes =
        hn::TableLookupBytes(load_blocks(packed + at / 4 * 3), hn::LoadDup128(Bytes(), to_pairs));
    const auto pairs = hn::Mul(hn::BitCast(Pairs(), bytes), to_top);
    const auto values = hn::ShiftRight<2>(pairs);
    hn::StoreU(hn::Max(hn::BitCast(Bytes(), values), hn::LoadU(Bytes(), registers + at)), Bytes(),
               registers + at);
  }
}
#else
HWY_INLINE void raise_widest(const char* packed, std::uint8_t* registers) {
  for (unsigned at = 0; at < widest; ++at) {
    const unsigned value = load<std::uint16_t>(packed + at * 6 / 8) >> at * 6 % 8 & 63U;
    registers[at] = std::max(registers[at], static_cast<std::uint8_t>(at % 2 == 0 ? value << 2 : value));
  }
}
#endif

void run_raise_registers(const char* packed, std::span<std::uint8_t> registers) {
  constexpr std::size_t packed_size = widest / 4 * 3;
  const std::size_t last = registers.size() - widest;
  std::array<char, widest> padded{};
  std::memcpy(padded.data(), packed + last / 4 * 3, packed_size);
  for (std::size_t at = 0; at < last; at += widest, packed += packed_size)
    raise_widest(packed, &registers[at]);
  raise_widest(padded.data(), &registers[last]);
}

void run_lower_even_registers(const Registers& from, Registers& to) {
  const hn::CappedTag<std::uint16_t, widest / 2> tag;
  for (std::size_t at = 0; at < from.size(); at += 2 * hn::Lanes(tag)) {
    const auto pairs = hn::LoadU(tag, reinterpret_cast<const std::uint16_t*>(&from[at]));
    const auto even = hn::And(hn::ShiftRight<2>(pairs), hn::Set(tag, 63));
    hn::StoreU(hn::OrAnd(even, pairs, hn::Set(tag, 63 << 8)), tag, reinterpret_cast<std::uint16_t*>(&to[at]));
  }
}

void run_pack_registers(std::span<const std::uint8_t> registers, char* packed) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  alignas(16) static constexpr std::uint8_t bytes[]{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0};
  std::array<std::int32_t, widest / 4> lanes{};
  for (std::size_t lane = 0; lane < hn::Lanes(Groups()) / 4 * 3; ++lane)
    lanes[lane] = static_cast<std::int32_t>(lane / 3 * 4 + lane % 3);
  const auto from_groups = hn::BitCast(Groups(), hn::LoadDup128(Bytes(), bytes));
  const auto from_blocks = hn::SetTableIndices(Groups(), lanes.data());
  for (; at + widest * 2 <= registers.size(); at += hn::Lanes(Bytes())) {
    const auto values = hn::BitCast(Groups(), hn::LoadU(Bytes(), &registers[at]));
    auto groups = hn::And(values, register_bits(0));
    groups = hn::OrAnd(groups, hn::ShiftRight<2>(values), register_bits(6));
    groups = hn::OrAnd(groups, hn::ShiftRight<4>(values), register_bits(12));
    groups = hn::OrAnd(groups, hn::ShiftRight<6>(values), register_bits(18));
    const auto joined = hn::TableLookupLanes(hn::TableLookupBytes(groups, from_groups), from_blocks);
    hn::StoreU(hn::BitCast(Bytes(), joined), Bytes(), reinterpret_cast<std::uint8_t*>(packed + at / 4 * 3));
  }
#endif
  for (; at < registers.size(); at += 4) {
    std::uint32_t bits = 0;
    for (unsigned i = 0; i < 4; ++i) bits |= std::uint32_t{registers[at + i]} << 6 * i;
    std::memcpy(packed + at / 4 * 3, &bits, 3);
  }
}

#if HWY_TARGET != HWY_SCALAR
// Counts four values from `first` on, in few enough registers that no byte overflows. Gives their total.
HWY_INLINE std::size_t count_four(std::span<const std::uint8_t> registers, std::uint8_t first,
                                  std::size_t* counts) {
  const auto tally = [first](auto found, auto values, int offset) HWY_ATTR {
    const auto wanted = hn::Set(Bytes(), static_cast<std::uint8_t>(first + offset));
    return hn::Sub(found, hn::VecFromMask(Bytes(), hn::Eq(values, wanted)));
  };
  auto found_0 = hn::Zero(Bytes());
  auto found_1 = found_0;
  auto found_2 = found_0;
  auto found_3 = found_0;
  for (std::size_t at = 0; at < registers.size(); at += hn::Lanes(Bytes())) {
    const auto values = hn::LoadU(Bytes(), &registers[at]);
    found_0 = tally(found_0, values, 0);
    found_1 = tally(found_1, values, 1);
    found_2 = tally(found_2, values, 2);
    found_3 = tally(found_3, values, 3);
  }
  std::size_t total = 0;
  counts += first;
  for (const std::size_t count : {sum_of(hn::SumsOf8(found_0)), sum_of(hn::SumsOf8(found_1)),
                                  sum_of(hn::SumsOf8(found_2)), sum_of(hn::SumsOf8(found_3))}) {
    *counts++ += count;
    total += count;
  }
  return total;
}
#endif

// Registers have only some 20 different values, so comparing vectors with each beats a pass of increments.
void run_count_registers(std::span<const std::uint8_t> registers, std::size_t* counts) {
#if HWY_TARGET == HWY_SCALAR
  for (const std::uint8_t value : registers) ++counts[value];
#else
  while (!registers.empty()) {
    const auto part = registers.first(std::min(registers.size(), 64 * hn::Lanes(Bytes())));
    std::size_t left = part.size();
    for (std::uint8_t first = 0; left > 0; first += 4) left -= count_four(part, first, counts);
    registers = registers.subspan(part.size());
  }
#endif
}

}  // namespace aerie::store::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aerie::store::kernels {

HWY_EXPORT(run_count_ones);
HWY_EXPORT(run_combine);
HWY_EXPORT(run_raise_registers);
HWY_EXPORT(run_lower_even_registers);
HWY_EXPORT(run_pack_registers);
HWY_EXPORT(run_count_registers);

std::size_t count_ones(std::string_view bytes) { return HWY_DYNAMIC_DISPATCH(run_count_ones)(bytes); }

void combine(Logic logic, const char* first, const char* second, std::span<char> out) {
  HWY_DYNAMIC_DISPATCH(run_combine)(logic, first, second, out);
}

void pack_registers(const Registers& registers, char* packed) {
  HWY_DYNAMIC_DISPATCH(run_pack_registers)(registers, packed);
}

Histogram count_registers(const Registers& registers) {
  Histogram counts{};
  HWY_DYNAMIC_DISPATCH(run_count_registers)(registers, counts.data());
  return counts;
}

void RegisterMaxima::raise_all(const char* packed) {
  HWY_DYNAMIC_DISPATCH(run_raise_registers)(packed, bytes_);
}

Registers RegisterMaxima::values() const {
  Registers registers;
  HWY_DYNAMIC_DISPATCH(run_lower_even_registers)(bytes_, registers);
  return registers;
}

}  // namespace aerie::store::kernels
#endif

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

std::size_t run_count_ones(std::string_view bytes) {
  std::size_t count = 0;
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  // A load across two cache lines takes twice as long.
  for (; at < bytes.size() && reinterpret_cast<std::uintptr_t>(&bytes[at]) % widest != 0; ++at)
    count += hwy::PopCount(static_cast<std::uint8_t>(bytes[at]));
  const std::size_t step = hn::Lanes(Bytes());
  const auto ones = [&](std::size_t index)
                        HWY_ATTR { return hn::PopulationCount(load_bytes(&bytes[at + index * step])); };
  const hn::Repartition<std::uint64_t, Bytes> words;
  auto sums = hn::Zero(words);
  for (; at + 8 * step <= bytes.size(); at += 8 * step) {
    const auto low = hn::Add(hn::Add(ones(0), ones(1)), hn::Add(ones(2), ones(3)));
    const auto high = hn::Add(hn::Add(ones(4), ones(5)), hn::Add(ones(6), ones(7)));
    sums = hn::Add(sums, hn::SumsOf8(hn::Add(low, high)));
  }
  count += hn::GetLane(hn::SumOfLanes(words, sums));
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
// each block is first given its 12. The last vector would reach past the end, and is left to the plain loop.
#if HWY_TARGET != HWY_SCALAR
using Groups = hn::Repartition<std::uint32_t, Bytes>;

HWY_INLINE auto register_bits(unsigned shift) { return hn::Set(Groups(), 63U << shift); }
#endif

void run_raise_registers(const char* packed, std::span<std::uint8_t> registers) {
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  alignas(widest) static constexpr std::int32_t lanes[]{0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
  alignas(16) static constexpr std::uint8_t bytes[]{0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
  const auto to_blocks = hn::SetTableIndices(Groups(), lanes);
  const auto to_groups = hn::BitCast(Groups(), hn::LoadDup128(Bytes(), bytes));
  for (; at + widest * 2 <= registers.size(); at += hn::Lanes(Bytes())) {
    const auto blocks =
        hn::TableLookupLanes(hn::BitCast(Groups(), load_bytes(packed + at / 4 * 3)), to_blocks);
    const auto groups = hn::TableLookupBytes(blocks, to_groups);
    auto values = hn::And(groups, register_bits(0));
    values = hn::OrAnd(values, hn::ShiftLeft<2>(groups), register_bits(8));
    values = hn::OrAnd(values, hn::ShiftLeft<4>(groups), register_bits(16));
    values = hn::OrAnd(values, hn::ShiftLeft<6>(groups), register_bits(24));
    hn::StoreU(hn::Max(hn::BitCast(Bytes(), values), hn::LoadU(Bytes(), &registers[at])), Bytes(),
               &registers[at]);
  }
#endif
  for (; at < registers.size(); at += 4) {
    const char* group = packed + at / 4 * 3;
    const std::uint32_t bits = load<std::uint16_t>(group) | std::uint32_t{load<std::uint8_t>(group + 2)}
                                                                << 16;
    for (unsigned i = 0; i < 4; ++i)
      registers[at + i] = std::max(registers[at + i], static_cast<std::uint8_t>(bits >> 6 * i & 63));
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

// Registers have only some 20 different values, so with wide vectors a pass for each beats one of increments.
void run_count_registers(std::span<const std::uint8_t> registers, std::size_t* counts) {
  const std::size_t step = hn::Lanes(Bytes());
  if (step < 32) {
    for (const std::uint8_t value : registers) ++counts[value];
    return;
  }
  std::size_t left = registers.size();
  for (std::uint8_t value = 0; left > 0; ++value) {
    const auto wanted = hn::Set(Bytes(), value);
    std::size_t count = 0;
    for (std::size_t at = 0; at < registers.size(); at += step)
      count += hn::CountTrue(Bytes(), hn::Eq(hn::LoadU(Bytes(), &registers[at]), wanted));
    counts[value] += count;
    left -= count;
  }
}

}  // namespace aerie::store::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aerie::store::kernels {

HWY_EXPORT(run_count_ones);
HWY_EXPORT(run_combine);
HWY_EXPORT(run_raise_registers);
HWY_EXPORT(run_pack_registers);
HWY_EXPORT(run_count_registers);

std::size_t count_ones(std::string_view bytes) { return HWY_DYNAMIC_DISPATCH(run_count_ones)(bytes); }

void combine(Logic logic, const char* first, const char* second, std::span<char> out) {
  HWY_DYNAMIC_DISPATCH(run_combine)(logic, first, second, out);
}

void raise_registers(const char* packed, std::span<std::uint8_t> registers) {
  HWY_DYNAMIC_DISPATCH(run_raise_registers)(packed, registers);
}

void pack_registers(std::span<const std::uint8_t> registers, char* packed) {
  HWY_DYNAMIC_DISPATCH(run_pack_registers)(registers, packed);
}

void count_registers(std::span<const std::uint8_t> registers, std::size_t* counts) {
  HWY_DYNAMIC_DISPATCH(run_count_registers)(registers, counts);
}

}  // namespace aerie::store::kernels
#endif

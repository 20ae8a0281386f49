#include "store/types/vset/kernels.h"

#include <cstdint>

#include "base/bytes.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "store/types/vset/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aerie::store::vset::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void prefetch_next(Vectors vectors, std::size_t index, std::size_t bytes) {
  if (bytes > prefetched_bytes && index + 1 < vectors.size())
    prefetch(vectors[index + 1] + prefetched_bytes, bytes - prefetched_bytes);
}

// Rounding depends on the order of the additions. So there are always 32 running sums, of which narrower
// registers take a few at a time, and they are added up in a fixed order.
HWY_INLINE float float_product(const float* a, const float* b, std::size_t size) {
  constexpr std::size_t step = float_step / sizeof(float);
  const hn::CappedTag<float, step> tag;
  float sums[step];
  for (std::size_t lane = 0; lane < step; lane += hn::Lanes(tag)) {
    auto even = hn::Zero(tag);
    auto odd = hn::Zero(tag);
    std::size_t at = lane;
    for (; at + step < size; at += 2 * step) {
      even = hn::Add(even, hn::Mul(hn::LoadU(tag, a + at), hn::LoadU(tag, b + at)));
      odd = hn::Add(odd, hn::Mul(hn::LoadU(tag, a + at + step), hn::LoadU(tag, b + at + step)));
    }
    if (at < size) even = hn::Add(even, hn::Mul(hn::LoadU(tag, a + at), hn::LoadU(tag, b + at)));
    hn::StoreU(hn::Add(even, odd), tag, sums + lane);
  }
  float four[4];
  for (std::size_t lane = 0; lane < 4; ++lane)
    four[lane] = (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12]);
  return (four[0] + four[2]) + (four[1] + four[3]);
}

HWY_INLINE std::int32_t int8_product(const std::int8_t* a, const std::int8_t* b, std::size_t size) {
#if HWY_TARGET == HWY_SCALAR
  std::int32_t sum = 0;
  for (std::size_t at = 0; at < size; ++at) sum += a[at] * b[at];
  return sum;
#else
  const hn::CappedTag<std::int16_t, int8_step> wide;
  const hn::Rebind<std::int8_t, decltype(wide)> narrow;
  const hn::Repartition<std::int32_t, decltype(wide)> sums;
  auto low = hn::Zero(sums);
  auto high = hn::Zero(sums);
  for (std::size_t at = 0; at < size; at += hn::Lanes(wide)) {
    low = hn::ReorderWidenMulAccumulate(sums, hn::PromoteTo(wide, hn::LoadU(narrow, a + at)),
                                        hn::PromoteTo(wide, hn::LoadU(narrow, b + at)), low, high);
  }
  return hn::GetLane(hn::SumOfLanes(sums, hn::Add(low, high)));
#endif
}

void run_float_products(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    prefetch_next(vectors, index, bytes);
    out[index] = float_product(reinterpret_cast<const float*>(query),
                               reinterpret_cast<const float*>(vectors[index]), bytes / sizeof(float));
  }
}

void run_int8_products(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    prefetch_next(vectors, index, bytes);
    out[index] =
        static_cast<float>(int8_product(reinterpret_cast<const std::int8_t*>(query),
                                        reinterpret_cast<const std::int8_t*>(vectors[index]), bytes));
  }
}

// These vectors are a few words long, for which the target's scalar instruction is the quickest.
void run_differing_bits(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    prefetch_next(vectors, index, bytes);
    std::size_t count = 0;
    for (std::size_t at = 0; at < bytes; at += bit_step)
      count += hwy::PopCount(load<std::uint64_t>(query + at) ^ load<std::uint64_t>(vectors[index] + at));
    out[index] = static_cast<float>(count);
  }
}

}  // namespace aerie::store::vset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aerie::store::vset::kernels {

HWY_EXPORT(run_float_products);
HWY_EXPORT(run_int8_products);
HWY_EXPORT(run_differing_bits);

void float_products(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  HWY_DYNAMIC_DISPATCH(run_float_products)(query, vectors, bytes, out);
}

void int8_products(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  HWY_DYNAMIC_DISPATCH(run_int8_products)(query, vectors, bytes, out);
}

void differing_bits(const char* query, Vectors vectors, std::size_t bytes, float* out) {
  HWY_DYNAMIC_DISPATCH(run_differing_bits)(query, vectors, bytes, out);
}

}  // namespace aerie::store::vset::kernels
#endif

#pragma once

#include <cstddef>
#include <span>

// The loops that compare vectors, in the widest SIMD instructions that the processor has. Every width gives
// the same bits, so that a replica on another processor builds the same graph.
//
// Each compares `query` with all of `vectors`, and puts one result for each in `out`. A vector has `bytes`
// bytes, which is a multiple of the kernel's step, and an address that is a multiple of 4.
namespace aerie::store::vset::kernels {

inline constexpr std::size_t float_step = 64;
inline constexpr std::size_t int8_step = 32;
inline constexpr std::size_t bit_step = 8;
// The caller should have prefetched this much of each vector. The kernels ask for the rest.
inline constexpr std::size_t prefetched_bytes = 160;

using Vectors = std::span<const char* const>;

void float_products(const char* query, Vectors vectors, std::size_t bytes, float* out);
void int8_products(const char* query, Vectors vectors, std::size_t bytes, float* out);
void differing_bits(const char* query, Vectors vectors, std::size_t bytes, float* out);

}  // namespace aerie::store::vset::kernels

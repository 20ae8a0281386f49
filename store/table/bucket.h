#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/bytes.h"

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif

namespace aerie::store {

// One cache line of a table:
//
//   | 9 tags | spilled | 9 links of 6 bytes |
//
// A tag is a byte of the node's hash, or 0 in an empty slot. A link is the node's address, whose two low bits
// say how many buckets past its home the node lies. `spilled` has bit (tag % 8) set for each node that has
// its home here and lies further on, so that most look-ups, misses too, read this line alone.
class alignas(cache_line) Bucket {
 public:
  static constexpr unsigned slots = 9;
  static constexpr unsigned furthest = 3;

  static std::uint8_t tag_of(std::uint64_t hash) {
    const auto tag = static_cast<std::uint8_t>(hash);
    return tag == 0 ? 1 : tag;
  }

  // A bit for each slot with this tag.
  unsigned matching(std::uint8_t tag) const {
#ifdef __aarch64__
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1};
    const uint8x16_t hits = vandq_u8(vceqq_u8(vld1q_u8(bytes_.data()), vdupq_n_u8(tag)), weights);
    return vaddv_u8(vget_low_u8(hits)) | unsigned{vgetq_lane_u8(hits, 8)} << 8;
#else
    const __m128i tags = _mm_load_si128(reinterpret_cast<const __m128i*>(bytes_.data()));
    const __m128i hits = _mm_cmpeq_epi8(tags, _mm_set1_epi8(static_cast<char>(tag)));
    return static_cast<unsigned>(_mm_movemask_epi8(hits)) & all_slots;
#endif
  }
  unsigned vacant() const { return matching(0); }
  unsigned occupied() const { return vacant() ^ all_slots; }

  std::uint8_t tag(unsigned slot) const { return bytes_[slot]; }
  std::byte* node(unsigned slot) const {
    return reinterpret_cast<std::byte*>(link(slot) & ~std::uint64_t{furthest});
  }
  unsigned distance(unsigned slot) const { return link(slot) & furthest; }

  void set(unsigned slot, std::uint8_t tag, const std::byte* node, unsigned distance) {
    bytes_[slot] = tag;
    const std::uint64_t link = reinterpret_cast<std::uintptr_t>(node) | distance;
    std::memcpy(&bytes_[first_link + slot * link_size], &link, link_size);
  }
  void clear(unsigned slot) { bytes_[slot] = 0; }

  bool has_spilled() const { return bytes_[slots] != 0; }
  bool may_have_spilled(std::uint8_t tag) const { return (bytes_[slots] >> (tag % 8)) & 1; }
  void note_spill(std::uint8_t tag) { bytes_[slots] |= static_cast<std::uint8_t>(1U << (tag % 8)); }
  void forget_spills() { bytes_[slots] = 0; }

 private:
  static constexpr unsigned all_slots = (1U << slots) - 1;
  static constexpr std::size_t link_size = 6;
  static constexpr std::size_t first_link = slots + 1;

  std::uint64_t link(unsigned slot) const {
    return load<std::uint64_t>(bytes_.data() + first_link - 2 + slot * link_size) >> 16;
  }

  std::array<std::uint8_t, cache_line> bytes_{};
};

// The numbers of a mask's set bits, for a range-based loop.
class SetBits {
 public:
  explicit SetBits(unsigned mask) : mask_(mask) {}
  SetBits begin() const { return *this; }
  static SetBits end() { return SetBits(0); }
  unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(mask_)); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  unsigned mask_;
};

}  // namespace aerie::store

#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace aerie::store::heap {

inline constexpr std::size_t slab_size = std::size_t{64} * 1024;
inline constexpr std::size_t largest_fine_size = 256;
inline constexpr std::size_t largest_slab_block = std::size_t{16} * 1024;

// Sizes go up in steps of 4 bytes to 256, then in sixteen steps to each doubling.
class SizeClasses {
 public:
  static constexpr std::size_t limit = 160;

  constexpr SizeClasses() {
    std::size_t count = 0;
    for (std::size_t size = 4; size <= largest_slab_block;
         size += size < largest_fine_size ? 4 : std::bit_floor(size) / 16) {
      sizes_[count++] = static_cast<std::uint16_t>(size);
    }
    std::uint8_t index = 0;
    for (std::size_t step = 0; step < by_sixteen_.size(); ++step) {
      while (sizes_[index] < step * 16) ++index;
      by_sixteen_[step] = index;
    }
  }

  constexpr std::size_t index_of(std::size_t size) const {
    if (size <= largest_fine_size) return size == 0 ? 0 : (size - 1) / 4;
    return by_sixteen_[(size + 15) / 16];
  }
  constexpr std::size_t size_of(std::size_t index) const { return sizes_[index]; }

 private:
  std::array<std::uint16_t, limit> sizes_{};
  std::array<std::uint8_t, largest_slab_block / 16 + 1> by_sixteen_{};
};

inline constexpr SizeClasses size_classes;

}  // namespace aerie::store::heap

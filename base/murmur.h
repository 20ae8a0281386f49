#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

// Austin Appleby's hashes, for the layouts of Redis's that fix where an item goes. Clients can aim collisions
// at them, so they are not for hash tables.
namespace aerie {
namespace detail {

// One to seven bytes as a little-endian number, by loads that may overlap.
inline std::uint64_t load_tail(std::string_view bytes) {
  const std::size_t size = bytes.size();
  const auto placed = [&]<class Word>(Word, std::size_t at) {
    return std::uint64_t{load<Word>(bytes.data() + at)} << 8 * at;
  };
  if (size >= 4) return placed(std::uint32_t{}, 0) | placed(std::uint32_t{}, size - 4);
  return placed(std::uint8_t{}, 0) | placed(std::uint8_t{}, size / 2) | placed(std::uint8_t{}, size - 1);
}

}  // namespace detail

// MurmurHash2.
inline std::uint32_t murmur_hash_32(std::string_view bytes, std::uint32_t seed) {
  constexpr std::uint32_t multiplier = 0x5bd1e995;
  const auto fold = [](std::uint32_t bits, int shift) { return bits ^ bits >> shift; };
  std::uint32_t hash = seed ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    hash = hash * multiplier ^ fold(load<std::uint32_t>(bytes.data()) * multiplier, 24) * multiplier;
  }
  if (!bytes.empty()) hash = (hash ^ static_cast<std::uint32_t>(detail::load_tail(bytes))) * multiplier;
  return fold(fold(hash, 13) * multiplier, 15);
}

// MurmurHash64A.
inline std::uint64_t murmur_hash_64(std::string_view bytes, std::uint64_t seed) {
  constexpr std::uint64_t multiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t bits) { return bits ^ bits >> 47; };
  std::uint64_t hash = seed ^ bytes.size() * multiplier;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ fold(load<std::uint64_t>(bytes.data()) * multiplier) * multiplier) * multiplier;
  }
  if (!bytes.empty()) hash = (hash ^ detail::load_tail(bytes)) * multiplier;
  return fold(fold(hash) * multiplier);
}

}  // namespace aerie

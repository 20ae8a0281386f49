#pragma once

#include <cstdint>
#include <string>

namespace aerie {

// SplitMix64: fast and fair, but not for secrets.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  // From 0 to bound - 1.
  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(next()) * bound) >> 64);
  }

 private:
  std::uint64_t state_;
};

// A seed that clients cannot work out, so that they cannot aim collisions at a table.
std::uint64_t random_seed();

// `length` hexadecimal digits that nobody can predict, for IDs and passwords.
std::string random_hex(std::size_t length);

}  // namespace aerie

#pragma once

#include <cstdint>
#include <initializer_list>

namespace aerie {

// A set of the enumerators of `Flag`, which must number from 0 to at most 31.
template <typename Flag>
class FlagSet {
 public:
  constexpr FlagSet() = default;
  constexpr FlagSet(std::initializer_list<Flag> flags) {
    for (const Flag flag : flags) add(flag);
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool has(Flag flag) const { return (bits_ & bit(flag)) != 0; }
  constexpr bool has_all(FlagSet other) const { return (bits_ & other.bits_) == other.bits_; }
  constexpr bool has_any(FlagSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr void add(Flag flag) { bits_ |= bit(flag); }
  constexpr void add(FlagSet other) { bits_ |= other.bits_; }
  constexpr bool operator==(const FlagSet&) const = default;

 private:
  static constexpr std::uint32_t bit(Flag flag) { return std::uint32_t{1} << static_cast<unsigned>(flag); }

  std::uint32_t bits_ = 0;
};

}  // namespace aerie

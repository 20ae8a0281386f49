#pragma once

#include <concepts>
#include <type_traits>

namespace aerie {

// The one kind of flag set. An enum whose enumerators are bits says so by declaring `void is_bit_set(Enum);`
// beside it.
template <class Enum>
concept BitSet = std::is_enum_v<Enum> && requires(Enum bits) {
  is_bit_set(bits);
};

template <BitSet Enum>
constexpr Enum operator|(Enum a, Enum b) {
  using Bits = std::underlying_type_t<Enum>;
  return static_cast<Enum>(static_cast<Bits>(a) | static_cast<Bits>(b));
}

template <BitSet Enum>
constexpr Enum& operator|=(Enum& set, Enum added) {
  return set = set | added;
}

template <BitSet Enum>
constexpr Enum without(Enum set, Enum removed) {
  using Bits = std::underlying_type_t<Enum>;
  return static_cast<Enum>(static_cast<Bits>(set) & ~static_cast<Bits>(removed));
}

// Whether `set` holds any of `wanted`.
template <BitSet Enum>
constexpr bool has(Enum set, Enum wanted) {
  return without(set, wanted) != set;
}

template <BitSet Enum>
constexpr bool has_all(Enum set, Enum wanted) {
  return without(wanted, set) == Enum{};
}

template <BitSet Enum>
constexpr void set_flag(Enum& set, Enum flag, bool is_on) {
  set = is_on ? set | flag : without(set, flag);
}

}  // namespace aerie

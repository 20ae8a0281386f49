#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "store/types/json/number.h"
#include "store/types/json/shared_names.h"

// A value is a tag and what follows it:
//
//   00-7f  | bytes                              a string of that length
//   80-8f  | low byte                           a shared name, by its number of 12 bits
//   90-97  | 1 to 8 bytes                       an integer
//   98-9e  | 1 to 7 bytes                       a double that is a short decimal: digits * 16 + places
//   a0 a1  | 8 bytes                            an unsigned integer, any other double
//   a2-a4                                       null, false, true
//   a5     | size (2) | bytes                   a longer string
//   a6 a7  | size (2) | length (1) | slots      a packed array, a packed object
//   a8-aa  | node (8) | length (4)              a link to a long string, an array's tree, an object's trees
//   c0-ff                                       the integers 0 to 63
//
// A size is that of the whole value. The slots of an array are its elements, and those of an object are its
// names and values in turn. A packed container holds no link, at any depth.
namespace aerie::store::json {

namespace tag {
inline constexpr std::uint8_t shared_name = 0x80;
inline constexpr std::uint8_t integer = 0x90;
inline constexpr std::uint8_t decimal = 0x98;
inline constexpr std::uint8_t unsigned_integer = 0xa0;
inline constexpr std::uint8_t real = 0xa1;
inline constexpr std::uint8_t null = 0xa2;
inline constexpr std::uint8_t false_value = 0xa3;
inline constexpr std::uint8_t true_value = 0xa4;
inline constexpr std::uint8_t string = 0xa5;
inline constexpr std::uint8_t array = 0xa6;
inline constexpr std::uint8_t object = 0xa7;
inline constexpr std::uint8_t long_string = 0xa8;
inline constexpr std::uint8_t array_tree = 0xa9;
inline constexpr std::uint8_t object_tree = 0xaa;
inline constexpr std::uint8_t small_integer = 0xc0;
}  // namespace tag

inline constexpr std::size_t max_packed_size = 2048;
// Elements, or members.
inline constexpr std::size_t max_packed_length = 127;
inline constexpr std::size_t string_header_size = 3;
inline constexpr std::size_t container_header_size = 4;
inline constexpr std::size_t link_size = 13;

enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

// The head of a block in the heap, which its content follows. See node.h.
struct Node {
  enum class Role : std::uint8_t {
    leaf,    // Values.
    branch,  // Links to leaves, or to branches.
    text,    // The bytes of a long string.
  };

  Role role() const { return static_cast<Role>(role_bits); }
  char* data() { return reinterpret_cast<char*>(this + 1); }
  const char* data() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view content() const { return {data(), size}; }

  // Its own and that of all it links to.
  std::uint64_t memory : 40;
  std::uint64_t references : 22;
  std::uint64_t role_bits : 2;
  std::uint32_t size;
  // The values in the leaf, or in all leaves under the branch.
  std::uint32_t count;
};

namespace detail {

struct TagTraits {
  // 0 where it follows the tag.
  std::uint8_t size;
  Kind kind;
};

constexpr TagTraits traits_of(unsigned code) {
  const auto sized = [](std::size_t size, Kind kind) {
    return TagTraits{static_cast<std::uint8_t>(size), kind};
  };
  if (code < tag::shared_name) return sized(1 + code, Kind::string);
  if (code < tag::integer) return sized(2, Kind::string);
  if (code < tag::unsigned_integer) return sized(2 + code % 8, Kind::number);
  switch (code) {
    case tag::unsigned_integer:
    case tag::real: return sized(9, Kind::number);
    case tag::null: return sized(1, Kind::null);
    case tag::false_value:
    case tag::true_value: return sized(1, Kind::boolean);
    case tag::string: return sized(0, Kind::string);
    case tag::array: return sized(0, Kind::array);
    case tag::object: return sized(0, Kind::object);
    case tag::long_string: return sized(link_size, Kind::string);
    case tag::array_tree: return sized(link_size, Kind::array);
    case tag::object_tree: return sized(link_size, Kind::object);
    default: return sized(1, Kind::number);
  }
}

inline constexpr auto tag_traits = [] {
  std::array<TagTraits, 256> all{};
  for (unsigned code = 0; code < all.size(); ++code) all[code] = traits_of(code);
  return all;
}();

}  // namespace detail

// Reads an encoded value where it lies. It lasts until its owner changes.
class Ref {
 public:
  explicit Ref(const char* at) : at_(at) {}

  const char* data() const { return at_; }
  std::uint8_t tag() const { return static_cast<std::uint8_t>(*at_); }
  Kind kind() const { return detail::tag_traits[tag()].kind; }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool is_container() const { return kind() >= Kind::array; }
  std::size_t size() const {
    // Skipping is a chain of loads, and this spares most strings the second.
    if (tag() < tag::shared_name) return tag() + 1U;
    const std::size_t fixed = detail::tag_traits[tag()].size;
    return fixed != 0 ? fixed : load<std::uint16_t>(at_ + 1);
  }
  std::string_view bytes() const { return {at_, size()}; }
  // The value that follows in the same run.
  Ref next() const { return Ref(at_ + size()); }

  bool is_link() const { return tag() >= tag::long_string && tag() <= tag::object_tree; }
  Node* node() const { return load<Node*>(at_ + 1); }
  std::size_t memory() const { return size() + (is_link() ? std::size_t{node()->memory} : 0); }

  // Each of the rest is for the kind that it suits.
  bool boolean() const { return tag() == tag::true_value; }
  Number number() const;
  std::string_view text() const {
    if (tag() < tag::shared_name) return {at_ + 1, tag()};
    if (tag() < tag::integer) return shared_names[(tag() & 0xfU) << 8 | load<std::uint8_t>(at_ + 1)];
    return tag() == tag::string ? bytes().substr(string_header_size) : node()->content();
  }
  // Elements, or members.
  std::size_t length() const {
    return is_link() ? load<std::uint32_t>(at_ + 9) : load<std::uint8_t>(at_ + 3);
  }
  std::size_t slot_count() const { return is(Kind::object) ? 2 * length() : length(); }

 private:
  const char* at_;
};

// A number's encoding.
class PackedNumber {
 public:
  // It takes `wanted_size` bytes if it can, so as to fit in another's place, and otherwise the fewest.
  explicit PackedNumber(Number number, std::size_t wanted_size = 0);

  Ref ref() const { return Ref(bytes_.data()); }

 private:
  void pack_integer(std::int64_t value, std::size_t wanted_size);
  void pack_double(double value, std::size_t wanted_size);
  void pack(std::size_t code, auto payload) {
    bytes_[0] = static_cast<char>(code);
    put(&bytes_[1], payload);
  }

  std::array<char, 9> bytes_;
};

// For a packed container whose slots follow.
inline void put_container_header(char* at, Kind kind, std::size_t size, std::size_t length) {
  put(at, kind == Kind::array ? tag::array : tag::object);
  put(at + 1, static_cast<std::uint16_t>(size));
  put(at + 3, static_cast<std::uint8_t>(length));
}

}  // namespace aerie::store::json

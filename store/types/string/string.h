#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.h"
#include "store/compression/strings.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"

namespace aerie::store {

// A view of a value as a string. Each type has such a view: it owns nothing, is made for each use, and takes
// an empty value as an empty one of its own type.
//
// Text that spells an integer is kept as the number, and a compressed string stays so, until it is changed in
// place. On a short string, the entry's variant says that it has been.
class String {
 public:
  static constexpr Type type = Type::string;
  static constexpr std::size_t digest_size = 16;
  // Redis keeps a string this short beside its header, and names its encoding for that.
  static constexpr std::size_t longest_embedded = 44;

  String(Value& value, const EncodingLimits& /*limits*/) : value_(value) {}

  // The view lasts until the value changes or `buffer` is used again.
  [[gnu::always_inline]] std::string_view text(TextBuffer& buffer) const {
    return compressed::text_of(value_, buffer);
  }
  std::size_t size() const {
    if (value_.is_compressed()) return compressed::text_size(value_.bytes());
    Digits digits;
    return value_.is_integer() ? digits.print(value_.integer()).size() : value_.bytes().size();
  }
  std::optional<std::int64_t> integer() const {
    if (value_.is_integer()) return value_.integer();
    return value_.is_compressed() ? std::nullopt : parse_integer(value_.bytes());
  }
  // XXH3, in hexadecimal.
  std::string digest() const;

  void assign(std::int64_t number) {
    value_.assign(number);
    value_.set_variant(false);
  }
  void assign(std::string_view text) {
    value_.assign(text);
    value_.set_variant(false);
  }
  // All the bytes, of which those from `begin` to `end` may be changed in place. They are first padded with
  // zeros up to `end`.
  std::span<char> edit(std::size_t begin, std::size_t end);
  // As Value::splice().
  char* splice(std::size_t at, std::size_t removed, std::size_t added);

 private:
  Value& value_;
};

}  // namespace aerie::store

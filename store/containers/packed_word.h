#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"
#include "base/numbers.h"

namespace aerie::store {

// A field, value or member of a small hash or sorted set, as it is packed: | tag | body |
//
//   tag        body
//   0 to 79    that many bytes of text
//   80 to 89   none: the integers 0 to 9
//   90 to 97   an integer in 1 to 8 bytes
//   98, 99     | size | text |, with sizes of 2 or 8 bytes
//
// It does not own its text.
class PackedWord {
 public:
  // A layout may use the tags from here on to mark something else.
  static constexpr std::uint8_t first_free_tag = 100;

  explicit PackedWord(std::string_view text) {
    if (!read_integer(text, number_)) {
      number_ = 0;
      text_ = text;
      tag_ = text.size() < first_digit   ? static_cast<std::uint8_t>(text.size())
             : text.size() <= UINT16_MAX ? medium_text
                                         : long_text;
    } else if (number_ >= 0 && number_ < first_integer - first_digit) {
      tag_ = static_cast<std::uint8_t>(first_digit + number_);
    } else {
      tag_ = static_cast<std::uint8_t>(first_integer + width_of(number_) - 1);
    }
  }

  // These two take where a word starts. The text lasts while the word and `digits` stay as they are.
  [[gnu::always_inline]] static std::string_view text_at(const char* at, Digits& digits) {
    const auto tag = static_cast<std::uint8_t>(*at);
    if (tag < first_digit) [[likely]]
      return {at + 1, tag};
    return is_integer(tag) ? digits.print(integer_at(at)) : long_text_at(at);
  }
  [[gnu::always_inline]] static const char* after(const char* at) {
    const auto tag = static_cast<std::uint8_t>(*at);
    if (tag < first_digit) [[likely]]
      return at + 1 + tag;
    if (is_integer(tag)) return at + 1 + integer_size(tag);
    return long_text_at(at).data() + long_text_at(at).size();
  }

  bool is_integer() const { return is_integer(tag_); }
  // Whatever has a free tag is another word.
  [[gnu::always_inline]] bool is_at(const char* at) const {
    if (static_cast<std::uint8_t>(*at) != tag_) return false;
    if (tag_ < first_digit) [[likely]]
      return same_bytes({at + 1, text_.size()}, text_);
    return is_integer() ? integer_at(at) == number_ : long_text_at(at) == text_;
  }

  std::size_t size() const { return 1 + (is_integer() ? integer_size(tag_) : size_width() + text_.size()); }
  // Returns the end of what it wrote.
  char* write(char* out) const {
    *out = static_cast<char>(tag_);
    if (is_integer()) {
      std::memcpy(out + 1, &number_, integer_size(tag_));
    } else {
      const std::uint64_t length = text_.size();
      if (tag_ >= medium_text) std::memcpy(out + 1, &length, size_width());
      copy_bytes(out + 1 + size_width(), text_);
    }
    return out + size();
  }

 private:
  static constexpr std::uint8_t first_digit = 80;
  static constexpr std::uint8_t first_integer = 90;
  static constexpr std::uint8_t medium_text = 98;
  static constexpr std::uint8_t long_text = 99;

  static bool is_integer(std::uint8_t tag) { return tag >= first_digit && tag < medium_text; }
  static std::size_t integer_size(std::uint8_t tag) {
    return tag < first_integer ? 0 : tag - first_integer + 1U;
  }
  static std::int64_t integer_at(const char* at) {
    const auto tag = static_cast<std::uint8_t>(*at);
    if (tag < first_integer) return tag - first_digit;
    std::int64_t number = static_cast<std::int8_t>(at[integer_size(tag)]);
    for (std::size_t byte = integer_size(tag) - 1; byte > 0; --byte)
      number = number * 256 + static_cast<std::uint8_t>(at[byte]);
    return number;
  }
  static std::string_view long_text_at(const char* at) {
    if (static_cast<std::uint8_t>(*at) == medium_text) return {at + 3, load<std::uint16_t>(at + 1)};
    return {at + 9, load<std::uint64_t>(at + 1)};
  }
  std::size_t size_width() const {
    if (tag_ < medium_text) return 0;
    return tag_ == medium_text ? 2 : 8;
  }

  std::string_view text_;
  std::int64_t number_ = 0;
  std::uint8_t tag_ = 0;
};

}  // namespace aerie::store

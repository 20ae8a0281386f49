#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/types/json/builder.h"

// Reads JSON text, with simdjson. What is not JSON throws a Refusal.
namespace aerie::store::json {

bool is_utf8(std::string_view text);

// With a precision, each array of nothing but numbers becomes one of such floats.
BuiltValue parse(std::string_view text, std::optional<Precision> precision = std::nullopt);

// The same for a text that comes in pieces, which may be cut anywhere. simdjson needs all of a text at once,
// so this follows the structure itself, and leaves it escapes and fractions.
class TextReader {
 public:
  void read(std::string_view piece);
  BuiltValue finish();

 private:
  enum class Expected : std::uint8_t { value, name, colon, comma };
  // What the next byte is a part of. A word is any scalar but a string.
  enum class Within : std::uint8_t { nothing, word, string, escape };

  // Each gives the number of bytes that it has used.
  std::size_t read_between_tokens(char byte);
  std::size_t read_word(std::string_view piece);
  std::size_t read_string(std::string_view piece);

  void close(Kind kind);
  void end_token();
  void add_string(std::string_view text);

  Builder builder_;
  std::vector<Kind> open_;
  Expected expected_ = Expected::value;
  bool is_just_opened_ = false;
  Within within_ = Within::nothing;
  std::string token_;
  bool has_escapes_ = false;
};

}  // namespace aerie::store::json

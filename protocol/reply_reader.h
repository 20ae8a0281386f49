#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace aerie::protocol {

enum class ReplyType : std::uint8_t {
  simple,
  error,
  integer,
  bulk,
  null,        // RESP3's
  null_bulk,   // RESP2's "$-1"
  null_array,  // RESP2's "*-1"
  boolean,
  real,
  big_number,
  verbatim,
  array,
  map,
  set,
  push,
  attribute,
};

// One scalar, or the header of an aggregate. Its views point into the reader's input.
struct ReplyToken {
  ReplyType type = ReplyType::null;
  std::int64_t integer =
      0;  // An integer; a boolean as 0 or 1; an aggregate's length (pairs, where it has them).
  double real = 0;
  std::string_view text;    // Any kind of string, an error, or the digits of a number.
  std::string_view format;  // A verbatim string's three letters.

  bool is_null() const {
    return type == ReplyType::null || type == ReplyType::null_bulk || type == ReplyType::null_array;
  }
  // How many replies follow as this one's elements. An attribute is also followed by the reply it describes.
  std::uint64_t elements() const;
};

enum class ReadStatus : std::uint8_t { ok, incomplete, malformed };

// Pulls tokens from RESP2 or RESP3 replies. It neither allocates nor recurses, and a call that is not `ok`
// consumes nothing.
class ReplyReader {
 public:
  explicit ReplyReader(std::string_view input) : input_(input) {}

  ReadStatus next(ReplyToken& token);
  // Passes over `count` whole replies, with their elements and attributes.
  ReadStatus skip(std::uint64_t count = 1);

  std::size_t consumed() const { return consumed_; }
  bool at_end() const { return consumed_ == input_.size(); }

 private:
  std::string_view input_;
  std::size_t consumed_ = 0;
};

}  // namespace aerie::protocol

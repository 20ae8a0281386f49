#pragma once

#include <cstddef>
#include <limits>
#include <stdexcept>

namespace aerie::store::json {

// Containers within each other, as in RedisJSON.
inline constexpr std::size_t max_depth = 127;
// Of memory. Its CBOR then takes less than the 4 GB of an RDB string.
inline constexpr std::size_t max_document_size = std::size_t{512} << 20;
inline constexpr std::size_t max_printed_size = std::size_t{1} << 30;
inline constexpr std::size_t max_matches = std::size_t{1} << 24;
// Steps, members of unions and operands of filters, together.
inline constexpr std::size_t max_path_parts = 65536;
// Filters and parentheses within each other.
inline constexpr std::size_t max_path_nesting = 32;
inline constexpr std::size_t max_pattern_length = 4096;

// Bad input, or a limit. The text is the error reply, with its code.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The work that one command may do on one document. A unit is about a nanosecond, or a byte of the reply.
// It grows with the data, so that a few passes over any document fit, and a blow-up does not.
class Budget {
 public:
  static constexpr std::size_t per_value = 8;

  explicit Budget(std::size_t data_size) : left_(base + per_byte * data_size) {}
  // For a write that a primary has already made. The sizes here may differ from those that it went by.
  static Budget unlimited() {
    Budget budget(0);
    budget.left_ = std::numeric_limits<std::size_t>::max();
    budget.is_limited_ = false;
    return budget;
  }

  bool is_limited() const { return is_limited_; }
  void allow_for(std::size_t data_size) {
    if (is_limited_) left_ += per_byte * data_size;
  }
  void spend(std::size_t units) {
    if (units > left_) [[unlikely]]
      throw Refusal("ERR the path takes too much work, or its result is too large");
    left_ -= units;
  }

 private:
  static constexpr std::size_t base = std::size_t{32} << 20;
  static constexpr std::size_t per_byte = 64;

  std::size_t left_;
  bool is_limited_ = true;
};

}  // namespace aerie::store::json

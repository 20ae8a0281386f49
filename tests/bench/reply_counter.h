#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace aerie::bench {

// Counts RESP2 replies as their bytes go by, and keeps none of them.
class ReplyCounter {
 public:
  std::uint64_t errors() const { return errors_; }

  // Gives the number of replies that these bytes finish.
  std::uint64_t take(std::string_view bytes) {
    std::uint64_t finished = 0;
    while (!bytes.empty()) {
      bool ends_part = false;
      if (to_skip_ > 0) {
        const std::size_t count = std::min<std::size_t>(to_skip_, bytes.size());
        bytes.remove_prefix(count);
        ends_part = (to_skip_ -= count) == 0;
      } else {
        ends_part = take_from_line(bytes.front());
        bytes.remove_prefix(1);
      }
      if (ends_part && --parts_left_ == 0) {
        ++finished;
        parts_left_ = 1;
      }
    }
    return finished;
  }

 private:
  bool take_from_line(char byte) {
    if (type_ == 0) {
      type_ = byte;
      number_ = 0;
      errors_ += byte == '-';
    } else if (byte == '\n') {
      if (type_ == '$') to_skip_ = number_ + 2;
      if (type_ == '*') parts_left_ += number_;
      type_ = 0;
      return to_skip_ == 0;
    } else if (byte == '-') {
      type_ = '_';  // A null.
    } else if (byte != '\r') {
      number_ = number_ * 10 + static_cast<std::uint64_t>(byte - '0');
    }
    return false;
  }

  // Of the line being read; 0 between lines.
  char type_ = 0;
  std::uint64_t number_ = 0;
  std::uint64_t to_skip_ = 0;
  std::uint64_t parts_left_ = 1;
  std::uint64_t errors_ = 0;
};

}  // namespace aerie::bench

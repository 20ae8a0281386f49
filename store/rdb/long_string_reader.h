#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "store/rdb/input.h"

namespace aerie::store::rdb {

// Goes on with a compressed string, of which `out` has `done` bytes and room for no more than the rest. It
// stops at `goal` or a little past it, and says where.
std::size_t expand_up_to(Input& in, std::uint64_t& compressed_left, std::span<char> out, std::size_t done,
                         std::size_t goal);

// Hands out a string in short pieces, even if it is compressed, and never holds all of it.
class LongStringReader {
 public:
  // The input is past the head.
  LongStringReader(Input& in, Input::StringHead head);

  bool is_done() const { return left_ == 0; }
  // It lasts until the next call, or the next read of the input.
  std::string_view next_piece();

 private:
  std::string_view expand_piece();

  Input& in_;
  std::size_t left_;
  std::uint64_t compressed_left_;
  // The latest bytes, to which later ones may refer. Empty unless the string is compressed.
  std::string window_;
  std::size_t window_used_ = 0;
};

}  // namespace aerie::store::rdb

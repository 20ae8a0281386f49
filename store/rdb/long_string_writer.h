#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/rdb/output.h"

namespace aerie::store::rdb {

// A string that is too long for one slice. Its compressed size must come first, so it is compressed aside.
// That is given up as soon as it does not pay, or takes too much memory.
class LongStringWriter {
 public:
  LongStringWriter(std::size_t size, Compression compression)
      : size_(size), stage_(compression == Compression::off ? Stage::head : Stage::compressing) {}

  // The part of the string that the next write_some() needs. It may be empty.
  struct Range {
    std::size_t offset;
    std::size_t size;
  };
  Range wanted() const;
  // Nothing before this will be wanted again.
  std::size_t passed() const { return stage_ == Stage::body && compressed_.empty() ? done_ : 0; }
  // Says whether the string is complete.
  bool write_some(Buffer& out, std::string_view wanted_part);

 private:
  enum class Stage : std::uint8_t { compressing, head, body };

  void compress(std::string_view slice);
  void write_head(Output out);

  std::size_t size_;
  Stage stage_;
  std::size_t done_ = 0;
  Buffer compressed_;
};

}  // namespace aerie::store::rdb

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/rdb/format.h"
#include "store/rdb/output.h"
#include "store/types/hash/record.h"
#include "store/types/zset/items.h"

// What the writers of whole values and of frozen ones share. Collections are written as a count and their
// items. Every version reads that, and picks the encoding by its own settings.
namespace aerie::store::rdb {

// Throws a std::logic_error if the format cannot hold the value.
Code code_of(const Value& value, Format format);

inline void write_scored(Output& out, const Scored& item) {
  out.string(item.member);
  out.raw(item.score);
}

class HashLayout {
 public:
  // `earliest` is the first expiry time of any field.
  HashLayout(Format format, Expiry earliest)
      : earliest_(earliest), is_for_valkey_(format == Format::valkey_9) {}

  void write_head(Output& out, std::size_t count) const;
  void write_field(Output& out, const Field& field) const;

 private:
  Expiry earliest_;
  bool is_for_valkey_;
};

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

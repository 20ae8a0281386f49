#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/numbers.h"
#include "store/keyspace/encoding_limits.h"
#include "store/types/stream/id.h"
#include "store/types/stream/vector.h"

namespace aerie::store {

// An entry's fields and values, in turn: at least one of each.
using StreamWords = std::span<const std::string_view>;

// A view of an entry, which lasts until its stream changes.
class StreamEntry {
 public:
  // Hands out a field, its value, the next field, and so on. A word lasts until the one after the next.
  class Reader {
   public:
    std::size_t pairs() const { return pairs_; }
    std::string_view field();
    std::string_view value();

   private:
    friend class StreamEntry;
    // Null if the fields are among the values.
    const char* fields_ = nullptr;
    const char* values_ = nullptr;
    std::size_t pairs_ = 0;
    Digits field_digits_;
    Digits value_digits_;
  };

  StreamId id() const { return id_; }
  Reader read() const;

 private:
  friend class StreamBlock;
  StreamId id_;
  const char* shared_fields_ = nullptr;
  const char* words_ = nullptr;
  const char* end_ = nullptr;
};

// A run of a stream's entries, packed. All numbers are varints.
//
//   block:  count, field...; entry...          the fields of the block's first entry, which others may share
//   entry:  2 * size + shares, ms - base.ms, sequence (less base's, in the same ms), words of that size
//   words:  value...  if it shares,  or  count, (field, value)...
//   word:   2 * length, bytes   or   2 * zigzag(integer) + 1
//
// It also reckons the size that Redis's listpack would have, so that blocks end where Redis's nodes do.
class StreamBlock {
 public:
  // `spare` is a guess at the bytes that the block will come to need.
  StreamBlock(StreamId id, StreamWords words, std::size_t spare);

  // The first and the last ID that were ever added to it.
  StreamId base() const { return base_; }
  StreamId key() const { return last_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return used_; }

  // Entries are found by offset: from first_offset(), by after(), up to bytes().
  std::size_t first_offset() const { return first_offset_; }
  StreamEntry at(std::size_t offset) const;
  std::size_t after(const StreamEntry& entry) const {
    return static_cast<std::size_t>(entry.end_ - data_.data());
  }
  // Of the first entry whose ID is at least `id`.
  std::size_t offset_of(StreamId id) const;
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t offset = first_offset_; offset < used_;) {
      const StreamEntry entry = at(offset);
      offset = after(entry);
      visit(entry);
    }
  }

  bool accepts(StreamWords words, const EncodingLimits& limits) const;
  void append(StreamId id, StreamWords words);
  // Removes the `count` entries that lie between two offsets.
  void erase(std::size_t from, std::size_t to, std::size_t count) noexcept;
  void shrink_to_fit() noexcept;
  // Lowers key() to `id`, which no entry is beyond.
  void close_at(StreamId id) { last_ = id; }

  std::size_t owned_memory() const { return data_.memory(); }
  void relocate() { data_.relocate(); }

 private:
  bool shares_fields(StreamWords words) const;
  char* make_room(std::size_t extra);

  StreamId base_;
  StreamId last_;
  streams::SharedBytes data_;
  std::uint32_t used_ = 0;
  std::uint32_t first_offset_ = 0;
  std::uint32_t listpack_bytes_ = 0;
  std::uint16_t size_ = 0;
  std::uint16_t added_ = 0;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "store/rdb/buffer.h"
#include "store/rdb/codes.h"

namespace aerie::store::rdb {

enum class Compression : std::uint8_t {
  off,
  on,
  quick,  // Only where a sample of the text repeats itself. For when a client is waiting.
};
inline Compression compression_if(bool wanted) { return wanted ? Compression::on : Compression::off; }

// Appends the format's smallest parts to a buffer, and reckons the work that they take.
class Output {
 public:
  // An item is written in one step, so a longer one is not compressed.
  static constexpr std::size_t longest_compressed = std::size_t{128} * 1024;

  explicit Output(Buffer& buffer, Compression compression = Compression::off)
      : buffer_(buffer), compression_(compression) {}

  // Whether the slice may take another item.
  bool has_time() const { return work_ < work_per_slice; }
  void count_item() { count_items(1); }
  void count_items(std::size_t count) { work_ += count * work_per_item; }
  // For a writer that appends a slice by itself.
  Buffer& take_whole_slice() {
    work_ += work_per_slice;
    return buffer_;
  }

  template <class Item>
  void raw(Item item) {
    buffer_.append_raw(item);
  }
  void time(Time moment) { raw(std::int64_t{moment.time_since_epoch().count()}); }
  void length(std::uint64_t number) {
    if (number < mark::length_14) return raw(static_cast<std::uint8_t>(number));
    long_length(number);
  }
  // Both are read as strings, and count as an item.
  void string(std::string_view text) {
    // Most items of collections are short words, which need neither parsing nor compressing.
    if (text.empty() || text.size() >= shortest_compressed || text[0] <= '9') return any_string(text);
    work_ += work_per_item + text.size();
    char* const to = buffer_.reserve_tail(1 + text.size());
    buffer_.advance(1 + text.size());
    *to = static_cast<char>(text.size());
    copy_bytes(to + 1, text);
  }
  void integer(std::int64_t number);

 private:
  static constexpr std::size_t shortest_compressed = 21;

  void any_string(std::string_view text);
  void long_length(std::uint64_t number);
  bool try_compressed(std::string_view text);

  Buffer& buffer_;
  Compression compression_;
  std::size_t work_ = 0;
};

// Appends `text` with LZF if that takes at most `maximum` bytes, and gives their number, or else 0. The
// results for several texts in a row are read as one.
std::size_t append_compressed(Buffer& out, std::string_view text, std::size_t maximum);

}  // namespace aerie::store::rdb

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/numbers.h"
#include "store/rdb/buffer.h"
#include "store/rdb/codes.h"
#include "store/rdb/source.h"

namespace aerie::store::rdb {

// What is wrong with the bytes. The reader adds the key and the offset, and throws it as a FormatError.
struct Damage {
  std::string cause;
};
[[noreturn]] void refuse(std::string_view cause);
inline void require(bool is_sound, const char* cause) {
  if (!is_sound) [[unlikely]]
    refuse(cause);
}

// Reads the format's smallest parts. A view that it gives lasts until the next read.
class Input {
 public:
  static constexpr std::uint64_t longest_string = UINT32_MAX;

  // Reads the bytes in place.
  explicit Input(std::string_view bytes) : start_(bytes.data()), rest_(bytes) {}
  Input(Source& source, bool keeps_checksum) : source_(&source), keeps_checksum_(keeps_checksum) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) [[unlikely]]
      refill(count);
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <class Item>
  Item raw() {
    return load<Item>(take(sizeof(Item)).data());
  }
  std::uint64_t length() { return length_from(raw<std::uint8_t>()); }
  // The length of a run of things that each take at least a byte.
  std::uint64_t count();
  std::string_view string() {
    const auto first = raw<std::uint8_t>();
    return first < mark::length_14 ? take(first) : string_from(first);
  }
  // What comes before the bytes of a string that is too long to be a number, for reading those in slices.
  struct StringHead {
    std::uint64_t size;
    // Not 0 if it is compressed.
    std::uint64_t compressed_size;
  };
  // Refuses a size that the rest of the input could not make up.
  StringHead string_head();
  // All the bytes after that.
  std::string_view string_after(StringHead head);
  // If so, it has no head.
  bool is_next_string_a_number();

  std::uint64_t offset() const { return before_start_ + consumed().size(); }
  // Of all bytes before offset().
  std::uint64_t checksum() const;
  std::string_view unread() const { return rest_; }

 private:
  std::string_view consumed() const { return {start_, static_cast<std::size_t>(rest_.data() - start_)}; }
  std::uint64_t remaining() const { return rest_.size() + (source_ ? source_->remaining() : 0); }
  void refill(std::size_t count);
  std::uint64_t length_from(std::uint8_t first);
  std::string_view string_from(std::uint8_t first);
  std::string_view expand(std::uint64_t compressed_size, std::uint64_t size);

  Source* source_ = nullptr;
  bool keeps_checksum_ = false;
  Buffer window_;
  const char* start_ = nullptr;
  std::string_view rest_;
  // The number and the checksum of the bytes that have left the window.
  std::uint64_t before_start_ = 0;
  std::uint64_t checksum_ = 0;

  Digits digits_;
  Buffer expanded_;
};

}  // namespace aerie::store::rdb

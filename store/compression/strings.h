#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "store/compression/text_buffer.h"
#include "store/compression/zstd.h"
#include "store/keyspace/value.h"

// The bytes of a string whose entry is_compressed():
//
//   | the number of its dictionary | zstd frame |
//
// On a plain string of `min_size` or more, the entry's variant says that compressing it has been tried in
// vain.
namespace aerie::store::compressed {

inline constexpr std::size_t min_size = 64;
// Longer ones would take more than half a millisecond.
inline constexpr std::size_t max_size = std::size_t{128} * 1024;

// A dictionary that strings can be compressed with. What decompresses them is one for the process, and lives
// on until the last of them has gone.
class Dictionary {
 public:
  static constexpr std::size_t max_count = 256;

  // Whether another can be made.
  static bool has_room();
  // Frees those that nothing uses.
  static void drop_unused();

  // It starts as none.
  Dictionary();
  explicit Dictionary(const std::shared_ptr<const zstd::Encoding>& encoding);
  // The same one at another level, for a while. It does not count as data.
  Dictionary(const Dictionary& other, zstd::Level level);
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;
  ~Dictionary();

  const std::shared_ptr<const zstd::Encoding>& encoding() const { return encoding_; }
  std::uint8_t number() const { return number_; }
  bool has_compressed(const Entry& entry) const {
    return entry.is_compressed() && static_cast<std::uint8_t>(entry.bytes().front()) == number_;
  }

 private:
  Dictionary(std::shared_ptr<const zstd::Encoding> encoding, std::uint8_t number);

  std::shared_ptr<const zstd::Encoding> encoding_;
  std::uint8_t number_;
  std::ptrdiff_t counted_bytes_ = 0;
};

// A string of a fitting size, compressed already or not.
inline bool is_candidate(const Entry& entry) {
  if (entry.is_compressed()) return true;
  if (!entry.is(Type::string) || entry.form() == Form::integer) return false;
  return entry.bytes().size() >= min_size && entry.bytes().size() <= max_size;
}
// For a compressed one.
inline bool has_dictionary(const Entry& entry) { return entry.bytes().front() != 0; }
inline bool is_untried(const Entry& entry) { return !entry.is_compressed() && !entry.variant(); }

// For a candidate. False if that would gain too little, which leaves it as it is.
bool compress(Value& value, const Dictionary& dictionary, zstd::Compressor& compressor);
void expand(Value& value);

// These take a compressed string's bytes.
inline std::size_t text_size(std::string_view bytes) { return zstd::text_size(bytes.substr(1)); }
std::string_view text_of(std::string_view bytes, TextBuffer& buffer);
void count_reference(std::string_view bytes, int change) noexcept;

// Of any string, however it is stored.
[[gnu::always_inline]] inline std::string_view text_of(const Value& value, TextBuffer& buffer) {
  if (value.is_integer()) return buffer.print(value.integer());
  if (value.is_compressed()) [[unlikely]]
    return text_of(value.bytes(), buffer);
  return value.bytes();
}

struct Totals {
  std::size_t strings = 0;
  std::size_t text_bytes = 0;
  std::size_t stored_bytes = 0;
  std::size_t dictionaries = 0;
};
const Totals& totals();

}  // namespace aerie::store::compressed

#include "store/rdb/input.h"

extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <cstring>

#include "store/rdb/crc64.h"

namespace aerie::store::rdb {
namespace {

// Small enough to stay in the cache while it is parsed.
constexpr std::size_t read_size = std::size_t{128} * 1024;

constexpr const char* cut_short = "the data ends too early";

// Follows LZF's runs and back references without copying anything.
std::uint64_t expanded_size(std::string_view compressed) {
  std::uint64_t size = 0;
  for (std::size_t at = 0; at < compressed.size();) {
    const std::size_t control = static_cast<std::uint8_t>(compressed[at++]);
    if (control < 32) {
      size += control + 1;
      at += control + 1;
    } else {
      size += (control >> 5) + 2;
      if (control >> 5 == 7 && at < compressed.size()) size += static_cast<std::uint8_t>(compressed[at++]);
      ++at;
    }
  }
  return size;
}

}  // namespace

void refuse(std::string_view cause) { throw Damage{std::string(cause)}; }

std::uint64_t Input::checksum() const { return crc64(checksum_, consumed()); }

void Input::refill(std::size_t count) {
  require(count <= remaining(), cut_short);
  if (keeps_checksum_) checksum_ = checksum();
  before_start_ = offset();
  if (!rest_.empty()) std::memmove(window_.data(), rest_.data(), rest_.size());
  window_.truncate(rest_.size());
  start_ = nullptr;
  rest_ = {};
  while (window_.size() < count) {
    const std::size_t read = source_->read({window_.reserve_tail(read_size), read_size});
    require(read > 0, cut_short);
    window_.advance(read);
  }
  rest_ = window_.view();
  start_ = rest_.data();
}

std::uint64_t Input::length_from(std::uint8_t first) {
  if (first < mark::length_14) return first;
  if (first < mark::length_32) return (first & 0x3fU) << 8 | raw<std::uint8_t>();
  if (first == mark::length_32) return __builtin_bswap32(raw<std::uint32_t>());
  require(first == mark::length_64, "a length has an unknown encoding");
  return __builtin_bswap64(raw<std::uint64_t>());
}

std::uint64_t Input::count() {
  const std::uint64_t count = length();
  require(count <= rest_.size() || count <= remaining(), cut_short);
  return count;
}

std::string_view Input::string_from(std::uint8_t first) {
  switch (first) {
    case mark::integer_8: return digits_.print(raw<std::int8_t>());
    case mark::integer_16: return digits_.print(raw<std::int16_t>());
    case mark::integer_32: return digits_.print(raw<std::int32_t>());
    case mark::compressed: {
      const std::uint64_t compressed_size = length();
      return expand(compressed_size, length());
    }
    default:
      const std::uint64_t size = length_from(first);
      require(size <= longest_string, "a string is longer than 4 GB");
      return take(size);
  }
}

Input::StringHead Input::string_head() {
  // LZF's longest back reference makes 264 bytes of 3.
  constexpr std::uint64_t best_ratio = 88;
  const auto first = raw<std::uint8_t>();
  if (first != mark::compressed) {
    const std::uint64_t size = length_from(first);
    require(size <= remaining(), cut_short);
    return {size, 0};
  }
  const std::uint64_t compressed_size = count();
  const std::uint64_t size = length();
  require(compressed_size > 0 && size / best_ratio <= compressed_size, "a compressed string is damaged");
  return {size, compressed_size};
}

std::string_view Input::string_after(StringHead head) {
  return head.compressed_size > 0 ? expand(head.compressed_size, head.size) : take(head.size);
}

bool Input::is_next_string_a_number() {
  if (rest_.empty()) refill(1);
  const auto first = static_cast<std::uint8_t>(rest_[0]);
  return first == mark::integer_8 || first == mark::integer_16 || first == mark::integer_32;
}

std::string_view Input::expand(std::uint64_t compressed_size, std::uint64_t size) {
  constexpr const char* damaged = "a compressed string is damaged";
  require(compressed_size > 0 && size > 0 && std::max(compressed_size, size) <= longest_string, damaged);
  const std::string_view compressed = take(compressed_size);
  require(size <= read_size || size == expanded_size(compressed), damaged);
  char* const text = expanded_.reserve_tail(size);
  require(lzf_decompress(compressed.data(), static_cast<unsigned>(compressed_size), text,
                         static_cast<unsigned>(size)) == size,
          damaged);
  return {text, size};
}

}  // namespace aerie::store::rdb

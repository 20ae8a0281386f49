#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "store/types/json/cbor.h"

namespace aerie::store::json {

std::string_view CborWriter::write_some() {
  constexpr std::size_t slice_size = std::size_t{16} * 1024;
  constexpr int steps_per_slice = 2048;
  if (std::exchange(is_slice_given_, true)) slice_.clear();
  for (int left = steps_per_slice; left > 0 && slice_.size() < slice_size; --left) {
    if (!text_.empty()) {
      const std::string_view part = text_.substr(0, slice_size);
      slice_ += part;
      text_.remove_prefix(part.size());
    } else if (open_.empty()) {
      done_ = true;
      break;
    } else if (open_.back().done()) {
      open_.pop_back();
    } else {
      add(open_.back().next());
    }
  }
  return slice_;
}

void CborWriter::add(Ref value) {
  switch (value.kind()) {
    case Kind::null: return add_head(CborMajor::simple, 22);
    case Kind::boolean: return add_head(CborMajor::simple, value.boolean() ? 21 : 20);
    case Kind::number: return add_number(value.number());
    case Kind::string: text_ = value.text(); return add_head(CborMajor::text, text_.size());
    case Kind::array:
    case Kind::object:
      add_head(value.is(Kind::array) ? CborMajor::array : CborMajor::map, value.length());
      open_.emplace_back(value);
  }
}

void CborWriter::add_number(Number number) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) {
    const auto bits = static_cast<std::uint64_t>(*integer);
    return *integer < 0 ? add_head(CborMajor::negative, ~bits) : add_head(CborMajor::positive, bits);
  }
  if (const auto* large = std::get_if<std::uint64_t>(&number)) return add_head(CborMajor::positive, *large);
  const double real = std::get<double>(number);
  if (std::abs(real) <= std::numeric_limits<float>::max() && static_cast<float>(real) == real) {
    slice_ += '\xfa';
    add_big_endian(std::bit_cast<std::uint32_t>(static_cast<float>(real)), 4);
  } else {
    slice_ += '\xfb';
    add_big_endian(std::bit_cast<std::uint64_t>(real), 8);
  }
}

void CborWriter::add_head(CborMajor major, std::uint64_t argument) {
  const unsigned high_bits = static_cast<unsigned>(major) << 5;
  if (argument < 24) {
    slice_ += static_cast<char>(high_bits | argument);
    return;
  }
  const std::size_t width = std::bit_ceil((static_cast<std::size_t>(std::bit_width(argument)) + 7) / 8);
  slice_ += static_cast<char>(high_bits | static_cast<unsigned>(24 + std::countr_zero(width)));
  add_big_endian(argument, width);
}

void CborWriter::add_big_endian(std::uint64_t bits, std::size_t width) {
  while (width > 0) slice_ += static_cast<char>(bits >> 8 * --width);
}

}  // namespace aerie::store::json

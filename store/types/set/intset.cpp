#include "store/types/set/intset.h"

#include <cstring>
#include <string>

#include "base/bytes.h"

namespace aerie::store {
namespace {

// Two reads that may overlap cover any width from one Word to two.
template <class Word>
std::uint64_t load_bytes(const char* at, std::size_t width) {
  const std::size_t rest = width - sizeof(Word);
  return load<Word>(at) | std::uint64_t{load<Word>(at + rest)} << (8 * rest);
}

}  // namespace

std::int64_t SortedIntegers::operator[](std::size_t index) const {
  const char* at = numbers_ + index * width_;
  const std::uint64_t bits = width_ <= 2 ? load_bytes<std::uint8_t>(at, width_)
                                         : (width_ <= 4 ? load_bytes<std::uint16_t>(at, width_)
                                                        : load_bytes<std::uint32_t>(at, width_));
  return extend_sign(bits, width_);
}

std::size_t SortedIntegers::lower_bound(std::int64_t number) const {
  if (size_ == 0) return 0;
  std::size_t first = 0;
  for (std::size_t length = size_; length > 1; length -= length / 2) {
    first += (*this)[first + length / 2] < number ? length / 2 : 0;
  }
  return first + ((*this)[first] < number ? 1 : 0);
}

bool SortedIntegers::insert(Value& value, std::int64_t number) {
  const SortedIntegers old(value.bytes());
  const std::size_t place = old.lower_bound(number);
  if (old.holds_at(place, number)) return false;
  const std::size_t width = width_of(number);
  if (old.size_ > 0 && width <= old.width_) {
    std::memcpy(value.splice(1 + place * old.width_, 0, old.width_), &number, old.width_);
    return true;
  }
  std::string widened(1, static_cast<char>(width));
  for (std::size_t index = 0; index <= old.size_; ++index) {
    const std::int64_t next = index == place ? number : old[index < place ? index : index - 1];
    widened.append(reinterpret_cast<const char*>(&next), width);
  }
  value.assign(widened);
  return true;
}

bool SortedIntegers::erase(Value& value, std::int64_t number) {
  const SortedIntegers old(value.bytes());
  const std::size_t place = old.lower_bound(number);
  if (!old.holds_at(place, number)) return false;
  if (old.size_ == 1) {
    value.splice(0, 1 + old.width_, 0);
  } else {
    value.splice(1 + place * old.width_, old.width_, 0);
  }
  return true;
}

}  // namespace aerie::store

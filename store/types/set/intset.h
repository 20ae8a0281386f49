#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/keyspace/value.h"

namespace aerie::store {

// The bytes of a small set of integers: none at all, or the numbers in ascending order, each in as many bytes
// as the widest needs.
//
//   | width, 1 to 8 | number | number | ...
class SortedIntegers {
 public:
  // It reads the bytes as they are now, and is of no use after a change.
  explicit SortedIntegers(std::string_view bytes)
      : numbers_(bytes.data() + (bytes.empty() ? 0 : 1)),
        width_(bytes.empty() ? 1 : static_cast<std::size_t>(bytes[0])),
        size_(bytes.empty() ? 0 : (bytes.size() - 1) / width_) {}

  std::size_t size() const { return size_; }
  std::int64_t operator[](std::size_t index) const;
  bool contains(std::int64_t number) const { return holds_at(lower_bound(number), number); }

  // These return whether the set changed.
  static bool insert(Value& value, std::int64_t number);
  static bool erase(Value& value, std::int64_t number);

 private:
  std::size_t lower_bound(std::int64_t number) const;
  bool holds_at(std::size_t index, std::int64_t number) const {
    return index < size_ && (*this)[index] == number;
  }

  const char* numbers_;
  std::size_t width_;
  std::size_t size_;
};

}  // namespace aerie::store

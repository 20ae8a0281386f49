#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace aerie::store::rdb {

// Where a reader gets its bytes. What these throw passes through the reader.
class Source {
 public:
  virtual ~Source() = default;

  // Fills the start of `buffer`, and gives the number of bytes: 0 only at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
  // The most bytes that read() can still give. A length past this is damage.
  virtual std::uint64_t remaining() const = 0;
};

// The bytes are damaged, or hold something that is not supported. what() is one printable line with the
// cause, the key if there is one, and the offset.
class FormatError : public std::runtime_error {
 public:
  FormatError(const std::string& cause, std::uint64_t offset)
      : std::runtime_error(cause + " at offset " + std::to_string(offset)),
        cause_size_(cause.size()),
        offset_(offset) {}

  std::string_view cause() const { return {what(), cause_size_}; }
  // How far reading had come. The damage is before that.
  std::uint64_t offset() const { return offset_; }

 private:
  std::size_t cause_size_;
  std::uint64_t offset_;
};

}  // namespace aerie::store::rdb

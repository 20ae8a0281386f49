#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/rdb/source.h"

namespace aerie::store::rdb {

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size());
    bytes_.remove_prefix(count);
    return count;
  }
  std::uint64_t remaining() const override { return bytes_.size(); }

 private:
  std::string_view bytes_;
};

}  // namespace aerie::store::rdb

#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/numbers.h"

namespace aerie::store {

// Room for text that is stored as a number, or compressed.
class TextBuffer : public Digits {
 public:
  // Uninitialised. Any earlier room goes.
  std::span<char> room(std::size_t size) {
    bytes_ = std::make_unique_for_overwrite<char[]>(size);
    return {bytes_.get(), size};
  }

 private:
  std::unique_ptr<char[]> bytes_;
};

}  // namespace aerie::store

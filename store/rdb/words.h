#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "store/rdb/buffer.h"

namespace aerie::store::rdb {

// Copies of some strings, gathered so that a collection can take them at once. Clearing keeps the memory.
class Words {
 public:
  std::size_t size() const { return sizes_.size(); }
  std::size_t bytes() const { return bytes_.size(); }

  void add(std::string_view word) {
    bytes_.reserve_tail(1);  // So that even an empty word has an address.
    bytes_.append(word);
    sizes_.push_back(word.size());
  }
  // They last until the next change.
  std::span<const std::string_view> views() {
    words_.clear();
    const char* at = bytes_.data();
    for (const std::size_t size : sizes_) {
      words_.emplace_back(at, size);
      at += size;
    }
    return words_;
  }
  void clear() {
    bytes_.clear();
    sizes_.clear();
  }

 private:
  Buffer bytes_;
  std::vector<std::size_t> sizes_;
  std::vector<std::string_view> words_;
};

}  // namespace aerie::store::rdb

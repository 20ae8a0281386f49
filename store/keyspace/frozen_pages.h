#pragma once

#include <cstddef>
#include <map>
#include <span>

#include "store/keyspace/frozen.h"
#include "store/memory/block.h"

namespace aerie::store {

// The base of a view of a flat array. It keeps the old bytes of each page that changes.
class FrozenPages : public Frozen {
 public:
  // To be called before these bytes change. Any past the array's old end do not matter.
  void before_change(std::size_t offset, std::size_t count) noexcept;

 protected:
  explicit FrozenPages(std::span<char> array) : array_(array) {}
  FrozenPages(Collection& collection, std::span<char> array) : Frozen(collection), array_(array) {}

  // The array may have moved, and may now be shorter or longer: only the pages that are kept can be missing.
  void follow(char* data) { array_ = {data, array_.size()}; }
  std::span<char> array() const { return array_; }
  void read(std::size_t offset, std::span<char> out) const;
  // Nothing before `offset` will be read again.
  void pass(std::size_t offset);
  bool release_some_pages();

 private:
  static constexpr std::size_t page_size = 4096;

  void release_first_page();

  std::span<char> array_;
  std::map<std::size_t, Block<>> pages_;
  std::size_t first_needed_ = 0;
};

}  // namespace aerie::store

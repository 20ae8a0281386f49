#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/digest.h"
#include "store/memory/block.h"

// What filters and sketches are made of: arrays of bytes that start as zeros and never change their size.
// frozen_arrays.h has their frozen view, and store/rdb/flat_writer.h and flat_reader.h save and load them in
// slices.
namespace aerie::store {

class FrozenArrays;

// A stack of such arrays. Making a big one takes no time, since the system supplies each page when it is
// first written.
class FlatArrays {
 public:
  static constexpr std::size_t max_count = 2048;
  // Of one array, which is saved as one string.
  static constexpr std::size_t max_size = UINT32_MAX;

  FlatArrays() = default;
  FlatArrays(const FlatArrays& other);
  // Not while it has a view.
  FlatArrays(FlatArrays&& other) noexcept;
  FlatArrays& operator=(const FlatArrays&) = delete;
  ~FlatArrays();

  std::size_t count() const { return count_; }
  std::string_view operator[](std::size_t index) const { return {table_[index].data, table_[index].size}; }
  // Asks for what operator[] reads of the last one.
  void prefetch_newest() const { prefetch(&table_[count_ - 1], sizeof(Array)); }

  // `size` is from 1 to max_size, and there are fewer than max_count.
  void push_back(std::size_t size);
  void pop_back() noexcept;

  // Gives the address of `size` bytes that are about to change.
  char* edit(std::size_t index, std::size_t offset, std::size_t size) noexcept {
    Array& array = table_[index];
    if (view_) [[unlikely]]
      keep_for_view(index, offset, size);
    if (array.edits_to_next_huge_page > 0 && --array.edits_to_next_huge_page == 0) [[unlikely]]
      add_huge_page(array);
    return array.data + offset;
  }
  // The same for a caller that is filling the whole array, from the front.
  char* fill(std::size_t index, std::size_t offset, std::size_t size) noexcept;

  // Where a byte is, if all arrays are taken as one run.
  struct Place {
    std::size_t index;
    std::size_t offset;
  };
  std::optional<Place> locate(std::uint64_t position) const;

  // For a value whose arrays point to other blocks of the heap. It notes the generation when it makes such a
  // block, and frees the block here, so that one which a view can still reach is left to the view.
  std::uint32_t generation() const { return generation_; }
  void release_block(char* data, std::size_t size, std::uint32_t generation) noexcept;

  void add_to_digest(Digest& digest) const;
  // As a Collection's.
  std::size_t memory() const { return table_.memory() + array_memory_; }
  bool dispose_some();
  std::uint64_t relocate_some(std::uint64_t cursor);

 private:
  friend class FrozenArrays;

  struct Array {
    char* data;
    std::size_t size;
    // 0 once there is none to add.
    std::uint32_t edits_to_next_huge_page;
    std::uint32_t huge_pages;
  };

  void keep_for_view(std::size_t index, std::size_t offset, std::size_t size) noexcept;
  static void add_huge_page(Array& array) noexcept;

  Block<Array> table_;
  std::size_t array_memory_ = 0;
  FrozenArrays* view_ = nullptr;
  std::uint32_t count_ = 0;
  // The number of views that it has had.
  std::uint32_t generation_ = 0;
};

}  // namespace aerie::store

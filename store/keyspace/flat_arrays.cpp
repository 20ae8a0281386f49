#include "store/keyspace/flat_arrays.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/invariant.h"
#include "store/keyspace/frozen_arrays.h"

namespace aerie::store {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
// Scattered reads of a big array need huge pages. But the first writes would then each wait for one to be
// cleared, and would make all of a nearly empty array resident. So it earns them one at a time.
constexpr std::uint32_t edits_per_huge_page = 4096;
// MADV_COLLAPSE, of Linux 6.1. An older kernel refuses it, and gathers the pages in the background.
constexpr int collapse_advice = 25;

// The part of a range that is made of whole, aligned units.
std::span<char> whole_units(char* data, std::size_t size, std::size_t unit) {
  const std::size_t lead = std::min(size, -reinterpret_cast<std::uintptr_t>(data) % unit);
  return {data + lead, (size - lead) / unit * unit};
}

// Pages that have been handed back read as zeros.
void clear(char* data, std::size_t size) {
  constexpr std::size_t largest_page = std::size_t{64} * 1024;
  std::span<char> dropped = whole_units(data, size, largest_page);
  if (dropped.size() < 4 * largest_page || madvise(dropped.data(), dropped.size(), MADV_DONTNEED) != 0)
    dropped = dropped.first(0);
  std::fill(data, dropped.data(), 0);
  std::fill(dropped.data() + dropped.size(), data + size, 0);
}

}  // namespace

FlatArrays::FlatArrays(const FlatArrays& other) : FlatArrays() {
  for (std::size_t index = 0; index < other.count(); ++index) {
    const std::string_view bytes = other[index];
    push_back(bytes.size());
    std::memcpy(fill(index, 0, bytes.size()), bytes.data(), bytes.size());
  }
}

FlatArrays::FlatArrays(FlatArrays&& other) noexcept
    : table_(std::move(other.table_)),
      array_memory_(std::exchange(other.array_memory_, 0)),
      count_(std::exchange(other.count_, 0)),
      generation_(other.generation_) {}

FlatArrays::~FlatArrays() {
  while (count_ > 0) pop_back();
}

void FlatArrays::push_back(std::size_t size) {
  invariant(size > 0 && size <= max_size && count_ < max_count, "a flat array is within its limits");
  if (table_.size() == count_) table_.resize(count_ + 1);
  char* const data = static_cast<char*>(heap::allocate(size));
  clear(data, size);
  table_[count_++] = {data, size, size > huge_page ? edits_per_huge_page : 0, 0};
  array_memory_ += heap::rounded(size);
}

void FlatArrays::pop_back() noexcept {
  const Array array = table_[--count_];
  array_memory_ -= heap::rounded(array.size);
  if (!view_ || !view_->take_array(count_, {array.data, array.size})) heap::release(array.data, array.size);
}

char* FlatArrays::fill(std::size_t index, std::size_t offset, std::size_t size) noexcept {
  Array& array = table_[index];
  if (offset == 0 && array.size > huge_page) {
    const std::span<char> pages = whole_units(array.data, array.size, huge_page);
    madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  }
  if (view_) keep_for_view(index, offset, size);
  return array.data + offset;
}

void FlatArrays::keep_for_view(std::size_t index, std::size_t offset, std::size_t size) noexcept {
  view_->before_change(index, offset, size);
}

void FlatArrays::add_huge_page(Array& array) noexcept {
  const std::span<char> pages = whole_units(array.data, array.size, huge_page);
  const std::size_t offset = array.huge_pages * huge_page;
  if (offset == pages.size() || madvise(pages.data() + offset, huge_page, MADV_HUGEPAGE) != 0) return;
  madvise(pages.data() + offset, huge_page, collapse_advice);
  ++array.huge_pages;
  array.edits_to_next_huge_page = edits_per_huge_page;
}

std::optional<FlatArrays::Place> FlatArrays::locate(std::uint64_t position) const {
  for (std::size_t index = 0; index < count_; ++index) {
    if (position < table_[index].size) return Place{index, position};
    position -= table_[index].size;
  }
  return std::nullopt;
}

void FlatArrays::release_block(char* data, std::size_t size, std::uint32_t generation) noexcept {
  if (!view_ || generation == generation_ || !view_->take_block({data, size})) heap::release(data, size);
}

void FlatArrays::add_to_digest(Digest& digest) const {
  for (std::size_t index = 0; index < count_; ++index) digest.then((*this)[index]);
}

bool FlatArrays::dispose_some() {
  for (int left = 64; left > 0 && count_ > 0; --left) pop_back();
  return count_ > 0;
}

std::uint64_t FlatArrays::relocate_some(std::uint64_t cursor) {
  if (cursor == 0) table_.relocate();
  for (int left = 8; left > 0 && cursor < count_; --left, ++cursor) {
    Array& array = table_[cursor];
    array.data = static_cast<char*>(heap::relocate(array.data, array.size));
  }
  return cursor < count_ ? cursor : 0;
}

}  // namespace aerie::store

#include "store/keyspace/frozen_arrays.h"

namespace aerie::store {

FrozenArrays::FrozenArrays(Collection& collection, FlatArrays& arrays)
    : Frozen(collection), arrays_(arrays), shared_count_(arrays.count()) {
  for (std::size_t index = 0; index < arrays.count(); ++index)
    parts_.emplace_back(std::span(arrays.table_[index].data, arrays.table_[index].size));
  arrays.view_ = this;
  ++arrays.generation_;
}

void FrozenArrays::pass(std::size_t index, std::size_t offset) {
  first_needed_ = index;
  if (index < parts_.size()) parts_[index].pass(offset);
}

void FrozenArrays::before_change(std::size_t index, std::size_t offset, std::size_t size) noexcept {
  if (index < first_needed_ || index >= shared_count_) return;
  parts_[index].before_change(offset, size);
  if (!parts_[index].is_open()) dispose();
}

bool FrozenArrays::take_array(std::size_t index, std::span<char> array) noexcept {
  if (index >= shared_count_) return false;
  shared_count_ = index;
  return index >= first_needed_ && take_block(array);
}

bool FrozenArrays::take_block(std::span<char> block) noexcept {
  if (!attempt([&] { taken_.push_back(block); })) return false;
  note_held(heap::rounded(block.size()), Cause::change);
  return true;
}

bool FrozenArrays::release_some() {
  if (!parts_.empty()) {
    if (!parts_.back().dispose_some()) parts_.pop_back();
    return true;
  }
  for (int left = 256; left > 0 && !taken_.empty(); --left) {
    const std::span<char> block = taken_.back();
    taken_.pop_back();
    heap::release(block.data(), block.size());
    note_freed(heap::rounded(block.size()), Cause::change);
  }
  return !taken_.empty();
}

}  // namespace aerie::store

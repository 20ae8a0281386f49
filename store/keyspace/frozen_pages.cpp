#include "store/keyspace/frozen_pages.h"

#include <algorithm>
#include <cstring>

namespace aerie::store {

void FrozenPages::before_change(std::size_t offset, std::size_t count) noexcept {
  const std::size_t end = std::min(offset + count, array_.size());
  if (offset >= end) return;
  attempt([&] {
    for (std::size_t page = std::max(offset / page_size, first_needed_); page * page_size < end; ++page) {
      if (pages_.contains(page)) continue;
      Block<> copy(std::min(page_size, array_.size() - page * page_size));
      std::memcpy(copy.data(), array_.data() + page * page_size, copy.size());
      note_held(pages_.emplace(page, std::move(copy)).first->second.memory(), Cause::change);
    }
  });
}

void FrozenPages::read(std::size_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const std::size_t count = std::min(out.size(), page_size - offset % page_size);
    const auto kept = pages_.find(offset / page_size);
    std::memcpy(out.data(),
                kept == pages_.end() ? array_.data() + offset : kept->second.data() + offset % page_size,
                count);
    offset += count;
    out = out.subspan(count);
  }
}

void FrozenPages::pass(std::size_t offset) {
  first_needed_ = offset / page_size;
  while (!pages_.empty() && pages_.begin()->first < first_needed_) release_first_page();
}

bool FrozenPages::release_some_pages() {
  for (int left = 128; left > 0 && !pages_.empty(); --left) release_first_page();
  return !pages_.empty();
}

void FrozenPages::release_first_page() {
  note_freed(pages_.begin()->second.memory(), Cause::change);
  pages_.erase(pages_.begin());
}

}  // namespace aerie::store

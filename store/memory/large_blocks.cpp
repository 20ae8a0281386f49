#include "store/memory/large_blocks.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "store/memory/upkeep.h"

namespace aerie::store::heap {
namespace {

constexpr std::size_t bytes_per_slice = std::size_t{1024} * 1024;

}  // namespace

void drop_pages(std::span<std::byte> memory) {
  std::byte* const start = memory.data();
  const std::size_t size = memory.size();
  static const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % page;
  if (size >= lead + page) madvise(start + lead, (size - lead) / page * page, MADV_DONTNEED);
}

std::size_t LargeBlocks::rounded(std::size_t size) {
  constexpr std::size_t step = 64;
  return (size + step - 1) / step * step;
}

std::size_t LargeBlocks::class_of(std::size_t size) {
  const auto doubling = static_cast<std::size_t>(std::bit_width(size)) - 1;
  return doubling * 16 + (size >> (doubling - 4)) % 16;
}

void* LargeBlocks::allocate(std::size_t size) {
  void* block = take_idle(size);
  if (!block) block = std::malloc(size);
  if (block) used_ += size;
  return block;
}

void* LargeBlocks::take_idle(std::size_t size) {
  Idle*& first = idle_by_class_[class_of(size)];
  if (!first) return nullptr;
  const bool is_enough = malloc_usable_size(first) >= size;
  if (!is_enough && first->size > bytes_per_slice) return nullptr;
  idle_ -= first->size;
  void* block = std::exchange(first, first->next);
  if (is_enough) return block;
  // Or it would hide the rest of its list. malloc may well join it to a neighbour, and hand it back.
  std::free(block);
  return nullptr;
}

// What grows once tends to grow again, so it gets a sixteenth more, whose pages are not touched until then.
// realloc moves a huge block by remapping it, without a copy.
void* LargeBlocks::resize(void* block, std::size_t size, std::size_t new_size) {
  void* resized =
      malloc_usable_size(block) >= new_size ? block : std::realloc(block, new_size + new_size / 16);
  if (resized) used_ += new_size - size;
  return resized;
}

void LargeBlocks::release(void* block, std::size_t size) {
  used_ -= size;
  if (const auto pins = pins_.find(block); pins != pins_.end()) {
    pins->second.size = size;
    only_pinned_ += size;
  } else {
    make_idle(block, size);
  }
}

std::shared_ptr<const void> LargeBlocks::pin(void* block) {
  ++pins_[block].count;
  return {block, [this](void* pinned) { unpin(pinned); }};
}

void LargeBlocks::unpin(void* block) {
  const auto pins = pins_.find(block);
  if (--pins->second.count > 0) return;
  only_pinned_ -= pins->second.size;
  if (pins->second.size > 0) make_idle(block, pins->second.size);
  pins_.erase(pins);
}

void LargeBlocks::make_idle(void* block, std::size_t size) {
  Idle*& first = idle_by_class_[class_of(size)];
  first = new (block) Idle{first, size};
  idle_ += size;
}

void LargeBlocks::give_back_some() {
  if (!leaving_) {
    const auto first =
        std::find_if(idle_by_class_.begin(), idle_by_class_.end(), [](Idle* idle) { return idle; });
    if (first == idle_by_class_.end()) return;
    leaving_size_ = (*first)->size;
    leaving_ = reinterpret_cast<std::byte*>(std::exchange(*first, (*first)->next));
  }
  const std::size_t slice = std::min(leaving_size_, bytes_per_slice);
  leaving_size_ -= slice;
  idle_ -= slice;
  drop_pages({leaving_ + leaving_size_, slice});
  if (leaving_size_ == 0) std::free(std::exchange(leaving_, nullptr));
}

}  // namespace aerie::store::heap

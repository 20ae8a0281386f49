#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <unordered_map>

namespace aerie::store::heap {

// Blocks of more than 16 KB, from malloc. Unmapping a huge block at once would be a pause, and malloc keeps
// the pages of smaller ones, so a released block waits here to be reused, or to give up its pages in slices.
class LargeBlocks {
 public:
  static std::size_t rounded(std::size_t size);

  // Sizes are rounded ones. Null if the system has no memory.
  void* allocate(std::size_t size);
  void* resize(void* block, std::size_t size, std::size_t new_size);
  void release(void* block, std::size_t size);

  // See heap::pin().
  std::shared_ptr<const void> pin(void* block);
  bool is_pinned(void* block) const { return pins_.contains(block); }

  std::size_t used() const { return used_; }
  std::size_t idle() const { return idle_; }
  std::size_t only_pinned() const { return only_pinned_; }
  void give_back_some();

 private:
  struct Idle {
    Idle* next;
    std::size_t size;
  };
  struct Pins {
    std::size_t count = 0;
    // Not 0 once the block has been released.
    std::size_t size = 0;
  };
  // Sixteen to each doubling.
  static std::size_t class_of(std::size_t size);
  void* take_idle(std::size_t size);
  void unpin(void* block);
  void make_idle(void* block, std::size_t size);

  std::array<Idle*, std::size_t{64} * 16> idle_by_class_{};
  std::unordered_map<void*, Pins> pins_;
  // The block that is giving up its pages, from its end down to `leaving_size_`.
  std::byte* leaving_ = nullptr;
  std::size_t leaving_size_ = 0;
  std::size_t used_ = 0;
  std::size_t idle_ = 0;
  std::size_t only_pinned_ = 0;
};

}  // namespace aerie::store::heap

#include "store/types/list/frozen.h"

#include <span>

#include "store/types/list/deque.h"

namespace aerie::store {
namespace {

template <class Item>
std::span<char> bytes_of(Item* items, std::size_t count) {
  return {reinterpret_cast<char*>(items), count * sizeof(Item)};
}

}  // namespace

FrozenList::FrozenList(ListDeque& deque)
    : FrozenPages(deque, bytes_of(deque.chunks_.slots_.data(), deque.chunks_.slots_.size())),
      ring_(deque.chunks_),
      size_(deque.size()),
      next_slot_(ring_.head_),
      chunks_left_(ring_.size()) {
  ring_.view_ = this;
  ++ring_.generation_;
}

FrozenList::~FrozenList() { dispose(); }

void FrozenList::detach() { ring_.view_ = nullptr; }

bool FrozenList::read_some(const std::function<void(ListRun)>& visit) {
  if (chunks_left_ == 0) return false;
  const std::size_t slot = next_slot_++ % (array().size() / sizeof(ListChunk));
  --chunks_left_;
  ListChunk chunk;
  read(slot * sizeof chunk, bytes_of(&chunk, 1));
  TextBuffer buffer;
  visit(chunk.run(buffer));

  // The chunk need not be shared any longer. One that has gone to another slot stays so, which does no harm.
  if (const auto block = blocks_.find(chunk.data); block != blocks_.end()) {
    release(block);
  } else if (old_slots_.empty() && ring_.slots_[slot].data == chunk.data) {
    ring_.slots_[slot].generation = ring_.generation_;
  }
  return true;
}

void FrozenList::before_slot_changes(std::size_t slot) noexcept {
  if (old_slots_.empty()) before_change(slot * sizeof(ListChunk), sizeof(ListChunk));
}

void FrozenList::take_slots(Block<ListChunk>& slots) noexcept {
  if (!old_slots_.empty()) return;
  old_slots_ = std::move(slots);
  note_held(old_slots_.memory(), Cause::change);
}

bool FrozenList::take_block(const ListChunk& chunk, Cause cause) noexcept {
  return attempt([&] {
    blocks_.emplace(chunk.data, Taken{chunk.capacity, cause});
    note_held(chunk.capacity, cause);
  });
}

bool FrozenList::take_chunks(std::unique_ptr<ListDeque>& dropped) noexcept {
  return attempt([&] { note_held(dropped_.emplace_back(std::move(dropped))->memory(), Cause::deletion); });
}

void FrozenList::release(Blocks::iterator block) {
  heap::release(block->first, block->second.capacity);
  note_freed(block->second.capacity, block->second.cause);
  blocks_.erase(block);
}

bool FrozenList::release_some() {
  old_slots_.clear();
  for (int left = 128; left > 0 && !blocks_.empty(); --left) release(blocks_.begin());
  if (!dropped_.empty()) {
    note_freed(dropped_.back()->memory(), Cause::deletion);
    reclaim(std::move(dropped_.back()));
    dropped_.pop_back();
  }
  return release_some_pages() || !blocks_.empty() || !dropped_.empty();
}

}  // namespace aerie::store

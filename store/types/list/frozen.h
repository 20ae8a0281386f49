#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "store/keyspace/frozen_pages.h"
#include "store/types/list/chunk.h"

namespace aerie::store {

class ListDeque;

// A frozen view of a ListDeque. The ring's slots are a flat array, of which it keeps the pages that change.
// The chunks of the instant are shared: the ring copies one before its first change, and hands over the
// blocks that it would free.
class FrozenList final : public FrozenPages {
 public:
  explicit FrozenList(ListDeque& deque);
  ~FrozenList() override;

  // How many items there were.
  std::size_t size() const { return size_; }
  // Gives the next chunk. False if there is none.
  bool read_some(const std::function<void(ListRun)>& visit);

  // The rest is for the ring. These return false if what they were offered is still the ring's.
  void before_slot_changes(std::size_t slot) noexcept;
  void take_slots(Block<ListChunk>& slots) noexcept;
  bool take_block(const ListChunk& chunk, Cause cause) noexcept;
  bool take_chunks(std::unique_ptr<ListDeque>& dropped) noexcept;

 private:
  struct Taken {
    std::size_t capacity;
    Cause cause;
  };
  using Blocks = std::map<char*, Taken>;

  void release(Blocks::iterator block);
  void detach() override;
  bool release_some() override;

  ChunkRing& ring_;
  std::size_t size_;
  std::size_t next_slot_;
  std::size_t chunks_left_;
  // The slots of the instant, once the ring has moved to others.
  Block<ListChunk> old_slots_;
  Blocks blocks_;
  std::vector<std::unique_ptr<ListDeque>> dropped_;
};

}  // namespace aerie::store

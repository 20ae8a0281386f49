#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "store/keyspace/collection.h"
#include "store/types/list/chunk.h"

namespace aerie::store {

// A list that has outgrown one run: a ring of chunks, none of them empty. A chunk is within the limit, or
// holds one item. Chunks know their items' numbers, so an index is found by binary search.
//
// Indexes and counts must be in range, and new items must not point into the list.
class ListDeque final : public CollectionOf<ListDeque, Type::list> {
 public:
  ListDeque() = default;

  std::size_t size() const { return size_; }
  const ChunkRing& chunks() const { return chunks_; }

  // As ListRun::walk(). Items of a compressed chunk lie in `buffer`, until the walk comes to the next.
  template <class Visit>
  void walk(End from, std::size_t skip, std::size_t wanted, Visit& visit, TextBuffer& buffer) const {
    std::size_t at = chunks_.index_of(from);
    if (skip >= chunks_[at].count) {
      const Place place = locate(from == End::front ? skip : size_ - 1 - skip);
      at = place.chunk;
      skip = from == End::front ? place.index : chunks_[at].count - 1 - place.index;
    }
    for (; wanted > 0; skip = 0, from == End::front ? ++at : --at) {
      const std::size_t here = std::min(wanted, chunks_[at].count - skip);
      if (!chunks_[at].run(buffer).walk(from, skip, here, visit)) return;
      wanted -= here;
    }
  }

  // For an empty deque.
  void start_with(ListRun run);
  void push(End side, const ListItem& item, RunLimit limit) {
    if (size_ == 0 || chunk_at(side).is_compressed() || chunk_at(side).spare(side) < item.size() ||
        !limit.admits(chunk_at(side).size() + item.size(), chunk_at(side).count + 1)) [[unlikely]] {
      make_room(side, item.size(), limit);
    }
    edit_chunk_at(side).push(side, item);
    ++size_;
  }
  void drop(End side, std::size_t count, RunLimit limit) {
    const bool is_simple = count < chunk_at(side).count && !chunk_at(side).is_compressed();
    const std::size_t left = is_simple ? count : drop_chunks(side, count, limit);
    size_ -= count;
    if (left > 0) edit_chunk_at(side).drop(side, left);
  }
  // Puts the item before `index`, or with `replaces` in the place of the one that is there.
  void put(std::size_t index, const ListItem& item, bool replaces, RunLimit limit);
  std::size_t remove(const ListItem& unwanted, End from, std::size_t maximum, RunLimit limit);

  bool empty() const override { return size_ == 0; }
  std::string_view encoding() const override { return "quicklist"; }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + chunks_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) override;
  bool dispose_some() override;

 private:
  friend class FrozenList;

  struct Place {
    std::size_t chunk;
    std::size_t index;
  };

  const ListChunk& chunk_at(End side) const { return chunks_[chunks_.index_of(side)]; }
  ListChunk& edit_chunk_at(End side) { return chunks_.unshare(chunks_[chunks_.index_of(side)]); }
  Place locate(std::size_t index) const;
  std::size_t remove_from(std::size_t at, const ListItem& unwanted, End from, std::size_t maximum);
  void make_room(End side, std::size_t needed, RunLimit limit);
  std::size_t drop_chunks(End side, std::size_t count, RunLimit limit);
  void apply_depth(std::size_t from, std::size_t to, RunLimit limit) noexcept;
  void apply_depth_at_ends(std::size_t moved, RunLimit limit) noexcept;
  void apply(ListChunk& chunk, const RunEdit& edit);
  void put_in_own_chunk(Place place, const ListItem& item, bool replaces);
  void mend(std::size_t from, std::size_t to, RunLimit limit) noexcept;
  bool merge(std::size_t left_at, std::size_t right_at, RunLimit limit) noexcept;
  void trim(ListChunk& chunk) noexcept;
  void renumber(std::size_t from, std::size_t to) noexcept;

  ChunkRing chunks_;
  std::size_t size_ = 0;
};

}  // namespace aerie::store

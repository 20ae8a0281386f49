#pragma once

#include <cstdint>
#include <vector>

#include "store/keyspace/collection.h"
#include "store/memory/reclaimer.h"
#include "store/memory/slabs.h"

namespace aerie::store {

inline void reclaim_all() {
  while (reclaim_some()) continue;
}

template <class Move>
void while_all_drains(Move move) {
  const auto chunks = heap::slabs().chunks();
  const std::vector<heap::Chunk*> drained(chunks.begin(), chunks.end());
  for (heap::Chunk* chunk : drained) heap::slabs().set_draining(*chunk, true);
  move();
  for (heap::Chunk* chunk : drained) heap::slabs().set_draining(*chunk, false);
}

// Compacts a collection as if all of the heap were being emptied, and gives the number of steps.
inline int relocate_all(Collection& collection) {
  int steps = 1;
  while_all_drains([&] {
    for (std::uint64_t cursor = 0; (cursor = collection.compact_some(cursor)) != 0;) ++steps;
  });
  return steps;
}

}  // namespace aerie::store

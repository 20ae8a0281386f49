#include "store/keyspace/frozen.h"

#include <algorithm>
#include <utility>

#include "store/keyspace/collection.h"

namespace aerie::store {

Frozen::Frozen(Collection& collection) : collection_(&collection) { collection.frozen_ = this; }

// This has work only if the constructor of a final class has thrown.
Frozen::~Frozen() { finish(); }

bool Frozen::dispose_some() {
  if (std::exchange(is_open_, false)) detach();
  if (release_some()) return true;
  finish();
  return false;
}

void Frozen::finish() {
  for (const Cause cause : {Cause::change, Cause::deletion}) note_freed(held_[cause], cause);
  if (collection_) std::exchange(collection_, nullptr)->frozen_ = nullptr;
  if (adopted_) reclaim(std::move(adopted_));
}

void Frozen::note_held(std::size_t bytes, Cause cause) {
  held_[cause] += bytes;
  held_by_frozen_views[cause] += bytes;
}

void Frozen::note_freed(std::size_t bytes, Cause cause) {
  bytes = std::min(bytes, held_[cause]);
  held_[cause] -= bytes;
  held_by_frozen_views[cause] -= bytes;
}

void Frozen::adopt(std::unique_ptr<Collection> collection, Cause cause) noexcept {
  note_held(collection->memory(), cause);
  adopted_ = std::move(collection);
}

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include "store/memory/held_bytes.h"

// A frozen view shows a big value as it was at one instant, while the value goes on changing. Making one
// takes constant time. From then on the value calls its view before each change, and the view keeps only what
// that change would destroy:
//
//   FrozenString     the old bytes of each page            keyspace/frozen_string.h
//   FrozenTable      the old items of a set or a hash      containers/frozen_table.h
//   FrozenSortedSet  the same, in the order of scores      types/zset/frozen.h
//   FrozenList       the old chunks                        types/list/frozen.h
//   FrozenStream     the old nodes of its trees            types/stream/frozen.h
//
// A view follows its value from key to key, and takes it over when it is deleted or replaced. A value has at
// most one view at a time, and compaction leaves it alone meanwhile.
namespace aerie::store {

class Collection;

class Frozen {
 public:
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  // That of a final class calls dispose().
  virtual ~Frozen();

  // A view that has no memory to keep something gives up, so that the change can go ahead. It must not be
  // read after that.
  bool is_open() const { return is_open_; }
  // Closes the view and frees a part of it, as Disposable::dispose_some() does.
  bool dispose_some();
  void dispose() {
    while (dispose_some()) continue;
  }

  // The rest is for the value.
  // Runs a step that allocates. If that fails the view is disposed of, and the answer is false.
  template <class Step>
  bool attempt(Step step) noexcept try {
    step();
    return true;
  } catch (const std::exception&) {
    dispose();
    return false;
  }
  void note_held(std::size_t bytes, Cause cause);
  // Takes over the collection that it shows.
  void adopt(std::unique_ptr<Collection> collection, Cause cause) noexcept;

 protected:
  Frozen() = default;
  explicit Frozen(Collection& collection);

  void note_freed(std::size_t bytes, Cause cause);

 private:
  // Has the value stop calling.
  virtual void detach() = 0;
  // Frees a part of what it has kept. False once nothing is left.
  virtual bool release_some() = 0;

  void finish();

  Collection* collection_ = nullptr;
  std::unique_ptr<Collection> adopted_;
  HeldBytes held_;
  bool is_open_ = true;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

// A frozen view shows a big value as it was at one instant, while the value goes on changing. Making one
// takes constant time. From then on the value calls its view before each change, and the view keeps only what
// that change would destroy:
//
//   FrozenString     the old bytes of each page            string.h
//   FrozenTable      the old items of a set or a hash      table.h
//   FrozenSortedSet  the same, in the order of scores      types/sorted_set_frozen.h
//   FrozenList       the old chunks                        types/list_frozen.h
//   FrozenStream     the old nodes of its trees            types/stream_frozen.h
//
// A view follows its value from key to key, and takes it over when it is deleted or replaced. A value has at
// most one view at a time, and compaction leaves it alone meanwhile.
namespace aerie::store {

class Collection;

// Why a value has no more use for some memory that its view still needs.
enum class Cause : std::uint8_t {
  change,    // Something else has taken its place, so the process has grown.
  deletion,  // It would have been freed.
};

// Memory that only a snapshot needs.
struct HeldBytes {
  std::size_t& operator[](Cause cause) { return cause == Cause::change ? changed : deleted; }
  std::size_t total() const { return changed + deleted; }
  void operator+=(HeldBytes other) { *this = {changed + other.changed, deleted + other.deleted}; }
  void operator-=(HeldBytes other) { *this = {changed - other.changed, deleted - other.deleted}; }

  std::size_t changed = 0;
  std::size_t deleted = 0;
};

class Frozen {
 public:
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  // That of a final class calls dispose().
  virtual ~Frozen();

  // What all views hold in the heap.
  static HeldBytes held_by_all() { return held_by_all_; }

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

  static inline HeldBytes held_by_all_;

  Collection* collection_ = nullptr;
  std::unique_ptr<Collection> adopted_;
  HeldBytes held_;
  bool is_open_ = true;
};

}  // namespace aerie::store

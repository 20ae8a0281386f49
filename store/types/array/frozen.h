#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "store/keyspace/frozen.h"
#include "store/types/array/array.h"

namespace aerie::store {

// A frozen view of an array. It shares the root of the instant, and the tree copies a shared node before it
// changes one. The view lets go of each node as it passes it, so what has been read is no longer copied.
class FrozenArray final : public Frozen {
 public:
  explicit FrozenArray(ArrayObject& array);
  ~FrozenArray() override { dispose(); }

  std::uint64_t count() const { return count_; }
  std::uint64_t cursor() const { return cursor_; }
  // In the order of indexes. The cell is good until the next call, or the next change of the array.
  std::optional<arrays::Element> next();

 private:
  void open_branch();
  void release_part_of_next();
  void note_released(std::size_t bytes);
  // The tree needs the view for as long as anything is shared, so release_some() sees to this.
  void detach() override {}
  bool release_some() override;

  // Null once nothing is shared.
  arrays::Tree* tree_;
  std::uint64_t count_;
  std::uint64_t cursor_;
  // The nodes that it holds, the next one last, and the next slot of that one.
  std::vector<arrays::Node*> unread_;
  std::size_t slot_ = 0;
};

}  // namespace aerie::store

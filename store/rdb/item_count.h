#pragma once

#include <cstddef>

#include "base/invariant.h"
#include "store/rdb/output.h"

namespace aerie::store::rdb {

// A collection is written as a count and its items, which every version reads. If the two disagreed, all the
// rest of the file would be unreadable, so this holds a writer to its count.
class ItemCount {
 public:
  void write(Output& out, std::size_t count) {
    out.length(count);
    left_ = count;
  }
  void note_item() { --left_; }
  void finish() const { invariant(left_ == 0, "a collection is saved with as many items as it counts"); }

 private:
  std::size_t left_ = 0;
};

}  // namespace aerie::store::rdb

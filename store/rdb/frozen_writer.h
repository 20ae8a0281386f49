#pragma once

#include <cstddef>
#include <memory>

#include "store/keyspace/frozen.h"
#include "store/rdb/buffer.h"
#include "store/rdb/item_count.h"
#include "store/rdb/writer.h"

namespace aerie::store::rdb {

// Writes a big value as it was at one instant, in slices, while it changes, moves or goes. A slice is about
// 32 KB of data or 512 items, but never a part of a collection's item.
class FrozenWriter {
 public:
  // A value that takes no more memory than this is quickly written whole.
  static constexpr std::size_t largest_small_value = std::size_t{64} * 1024;

  // Makes now the instant, in constant time. Null for a value that is small, or that is packed and so costs
  // as much to change as to write. The value must have no view yet.
  static std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options);

  virtual ~FrozenWriter() = default;

  // Appends a slice, and says whether the value is complete. Throws std::bad_alloc if the view has given up.
  [[nodiscard]] bool write_some(Buffer& out);
  // Ends the writing, and frees a part of what the view has kept. False once destroying the rest is as cheap.
  bool dispose_some() { return view().dispose_some(); }

 protected:
  explicit FrozenWriter(Compression compression) : compression_(compression) {}
  static bool is_big(const Entry& entry);

  ItemCount count_;

 private:
  virtual Frozen& view() = 0;
  virtual void write_head(Output& /*out*/) {}
  // A few items. False after the last.
  virtual bool write_items(Output& out) = 0;

  Compression compression_;
  bool has_head_ = false;
};

}  // namespace aerie::store::rdb

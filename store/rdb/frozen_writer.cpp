#include "store/rdb/frozen_writer.h"

#include <new>
#include <utility>

#include "store/rdb/codec.h"

namespace aerie::store::rdb {

std::unique_ptr<FrozenWriter> FrozenWriter::freeze(const Entry& entry, const WriteOptions& options) {
  if (entry.form() < Form::outside || entry.memory() <= largest_small_value) return nullptr;
  return codec_of(entry.type()).freeze(entry, options);
}

bool FrozenWriter::write_some(Buffer& out) {
  if (!view().is_open()) throw std::bad_alloc();
  Output output(out, compression_);
  if (!std::exchange(has_head_, true)) write_head(output);
  while (output.has_time()) {
    if (write_items(output)) continue;
    count_.finish();
    return true;
  }
  return false;
}

}  // namespace aerie::store::rdb

#include "store/rdb/frozen_writer.h"

#include <new>
#include <utility>

#include "store/rdb/codec.h"

namespace aerie::store::rdb {

std::unique_ptr<FrozenWriter> FrozenWriter::freeze(const Entry& entry, const WriteOptions& options) {
  return is_big(entry) ? codec_of(entry.type()).freeze(entry, options) : nullptr;
}

bool FrozenWriter::is_big(const Entry& entry) {
  return entry.form() >= Form::outside && !entry.is_compressed() && entry.memory() > largest_small_value;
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

#pragma once

#include <cstdint>
#include <string_view>

#include "store/rdb/buffer.h"
#include "store/rdb/format.h"
#include "store/rdb/output.h"

namespace aerie::store {
class AccessClock;
class Entry;
}  // namespace aerie::store

// A file is, in this order:
//
//   header, aux..., function..., (select, resize?, (key head, value)...)..., end mark, checksum
//
// Each function here appends one part. A key with its value depends on nothing but the last select, so keys
// may be written to several buffers and joined later. The checksum is the crc64() of all bytes before it,
// which the caller works out as they leave, or 0 for none.
namespace aerie::store::rdb {

struct WriteOptions {
  // It must hold what each value needs: anything else is a std::logic_error.
  Format format = Format::redis_7_0;
  Compression compression = Compression::on;
  // If set, each key's idle time or frequency is saved, whichever this clock measures.
  const AccessClock* access = nullptr;
  // For DUMP. Unlike a snapshot's, such a copy need not keep in step with the original through later writes.
  bool is_payload = false;
};

void write_header(Buffer& out, Format format);
void write_aux(Buffer& out, std::string_view name, std::string_view value);
void write_function(Buffer& out, std::string_view library_code, Compression compression);
void write_select(Buffer& out, std::uint64_t database);
void write_resize(Buffer& out, std::uint64_t keys, std::uint64_t keys_with_expiry);
// The key's expiry time, use, type and name. Its value must follow.
void write_key_head(Buffer& out, const Entry& entry, const WriteOptions& options);
void write_end_mark(Buffer& out);
void write_checksum(Buffer& out, std::uint64_t crc);

// The byte that says how the value is written. write_key_head() includes it.
void write_type(Buffer& out, const Value& value, Format format);

// All of it in one step. A big value of a snapshot goes through a FrozenWriter instead.
void write_value(Buffer& out, const Value& value, const WriteOptions& options);

}  // namespace aerie::store::rdb

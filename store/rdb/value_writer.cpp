#include "store/keyspace/views.h"
#include "store/rdb/output.h"
#include "store/rdb/writer.h"
#include "store/types/hash/hash.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/stream/rdb_writer.h"
#include "store/types/string/long_string_writer.h"
#include "store/types/zset/sorted_set.h"

namespace aerie::store::rdb {
namespace {

void write_string(Buffer& out, const Value& value, Compression compression) {
  if (value.is_integer()) return Output(out).integer(value.integer());
  const std::string_view text = value.bytes();
  if (text.size() <= work_per_slice) return Output(out, compression).string(text);
  LongStringWriter writer(text.size(), compression);
  while (!writer.write_some(out, text.substr(writer.wanted().offset, writer.wanted().size))) continue;
}

void write_list(Output out, const List& list) {
  out.length(list.size());
  list.for_each(0, list.size(), [&](std::string_view item) { out.string(item); });
}

void write_set(Output out, const Set& set) {
  out.length(set.size());
  set.for_each([&](std::string_view member) { out.string(member); });
}

// From the highest score down, which Redis loads fastest.
void write_sorted_set(Output out, const SortedSet& set) {
  out.length(set.size());
  set.for_each({0, set.size()}, true, [&](const Scored& item) { write_scored(out, item); });
}

void write_hash(Output out, const Hash& hash, Format format) {
  const HashLayout layout(format, hash.next_expiry());
  layout.write_head(out, hash.size());
  hash.for_each([&](const Field& field) { layout.write_field(out, field); });
}

void write_stream(Buffer& out, const Value& value, const WriteOptions& options) {
  StreamWriter writer(code_of(value, options.format));
  for (bool is_whole = false; !is_whole;) {
    Output slice(out, options.compression);
    is_whole = writer.write_some(slice, view_of<Stream>(value));
  }
}

}  // namespace

void write_type(Buffer& out, const Value& value, Format format) { out.append_raw(code_of(value, format)); }

void write_value(Buffer& out, const Value& value, const WriteOptions& options) {
  const Output output(out, options.compression);
  switch (value.type()) {
    case Type::string: return write_string(out, value, options.compression);
    case Type::list: return write_list(output, view_of<List>(value));
    case Type::set: return write_set(output, view_of<Set>(value));
    case Type::zset: return write_sorted_set(output, view_of<SortedSet>(value));
    case Type::hash: return write_hash(output, view_of<Hash>(value), options.format);
    case Type::stream: return write_stream(out, value, options);
  }
}

}  // namespace aerie::store::rdb

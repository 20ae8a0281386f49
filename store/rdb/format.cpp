#include "store/rdb/format.h"

#include "store/keyspace/keyspace.h"
#include "store/rdb/codec.h"

namespace aerie::store::rdb {
namespace {

bool has_any(const Keyspace& keyspace, Type type) {
  for (int db = 0; db < keyspace.count(); ++db) {
    if (keyspace[db].size() > 0 && keyspace[db].sizes().has_any(type)) return true;
  }
  return false;
}

}  // namespace

Needs needs_of(const Value& value) {
  const Codec& codec = codec_of(value.type());
  Needs needs = Needs::exactly(codec.first_format());
  needs.include(codec.further_needs(value));
  return needs;
}

Needs needs_of(const Keyspace& keyspace) {
  Needs needs;
  for (const Type type : all_types) {
    const Codec& codec = codec_of(type);
    if (codec.first_format() > needs.minimum && has_any(keyspace, type))
      needs.include(Needs::exactly(codec.first_format()));
    needs.include(codec.further_needs_of_all(keyspace));
  }
  return needs;
}

}  // namespace aerie::store::rdb

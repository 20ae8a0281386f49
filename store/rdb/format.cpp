#include "store/rdb/format.h"

#include "store/keyspace/keyspace.h"
#include "store/keyspace/views.h"
#include "store/types/hash/hash.h"
#include "store/types/stream/stream.h"

namespace aerie::store::rdb {

Needs needs_of(const Value& value) {
  Needs needs;
  if (value.type() == Type::hash) {
    needs.field_expiry = view_of<Hash>(value).next_expiry().has_value();
  } else if (value.type() == Type::stream) {
    const Stream stream = view_of<Stream>(value);
    needs.idempotency = stream.idempotency().is_used();
    stream.groups().for_each([&](const StreamGroup& group) {
      needs.consumer_activity |= group.consumer_count() > 0;
      needs.released_entries |= group.released_count() > 0;
    });
  }
  return needs;
}

Needs needs_of(const Keyspace& keyspace) {
  Needs needs{.consumer_activity = StreamGroup::any_has_consumers(),
              .idempotency = StreamIdempotency::any_is_used(),
              .released_entries = StreamGroup::any_has_released()};
  for (int index = 0; index < keyspace.count(); ++index)
    needs.field_expiry |= keyspace[index].with_expiring_fields() > 0;
  return needs;
}

Format oldest_format(Needs needs) {
  if (needs.released_entries) return Format::redis_8_8;
  if (needs.idempotency) return Format::redis_8_6;
  if (needs.field_expiry) return Format::redis_7_4;
  return needs.consumer_activity ? Format::redis_7_2 : Format::redis_7_0;
}

Format format_for_valkey(Needs needs) {
  const Format oldest = oldest_format(needs);
  return oldest == Format::redis_7_4 ? Format::valkey_9 : oldest;
}

}  // namespace aerie::store::rdb

#include "store/keyspace/digest.h"

#include "store/keyspace/type_descriptor.h"

namespace aerie::store {

Digest digest_of(const Value& value) {
  const TypeDescriptor& type = descriptor_of(value.type());
  Digest digest;
  type.add_to_digest(value, digest);
  return digest.then(type.name()).then_expiry(value.entry().expiry());
}

Digest digest_of(const Keyspace& keyspace) {
  Digest all;
  for (int db = 0; db < keyspace.count(); ++db) {
    keyspace[db].for_each([&](const Entry& entry) {
      all.join(digest_of(ReadOnlyValue(entry)).then(entry.key()).then(static_cast<std::uint64_t>(db)));
    });
  }
  return all;
}

}  // namespace aerie::store

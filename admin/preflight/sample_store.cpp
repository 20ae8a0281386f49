#include "admin/preflight/sample_store.h"

#include <algorithm>

#include "store/keyspace/key_handle.h"
#include "store/rdb/payload.h"

namespace aerie::admin {

SampleStore::SampleStore(const store::EncodingLimits& limits)
    : limits_(limits),
      keyspace_(1, std::chrono::floor<Time::duration>(std::chrono::system_clock::now())),
      used_before_(store::heap::used()) {}

// Garbage that was freed later would count against the next store.
SampleStore::~SampleStore() {
  store::reclaim(keyspace_.exchange(0));
  while (store::reclaim_some()) continue;
}

std::optional<std::string> SampleStore::add(std::string_view key, std::string_view payload,
                                            Expiry expiry) try {
  if (!store::rdb::is_sealed(payload)) return "its RDB version is unknown, or its checksum is wrong";
  store::OwnedValue value = store::rdb::restore_value(payload, limits_);
  store::KeyHandle handle(keyspace_[0], key);
  handle.begin_change();
  handle.put(std::move(value), expiry);
  return std::nullopt;
} catch (const store::rdb::FormatError& error) {
  return std::string(error.cause());
}

ByteCount SampleStore::memory() const {
  return std::max<ByteCount>(store::heap::used(), used_before_) - used_before_;
}

}  // namespace aerie::admin

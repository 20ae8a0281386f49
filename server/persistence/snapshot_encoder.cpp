#include "server/persistence/snapshot_encoder.h"

#include <utility>

#include "store/keyspace/value.h"

namespace aerie {

namespace rdb = store::rdb;

void RdbEncoder::write_small(rdb::Buffer& out, const store::Entry& entry, const Origin& origin,
                             bool is_awaited) {
  if (std::exchange(selected_, origin.number) != origin.number) {
    rdb::write_select(out, static_cast<std::uint64_t>(origin.number));
    if (announced_.insert(origin.number).second) rdb::write_resize(out, origin.keys, origin.keys_with_expiry);
  }
  rdb::WriteOptions options = options_;
  if (is_awaited && options.compression == rdb::Compression::on)
    options.compression = rdb::Compression::quick;
  rdb::write_key_head(out, entry, options);
  rdb::write_value(out, store::ReadOnlyValue(entry), options);
}

std::unique_ptr<rdb::FrozenWriter> RdbEncoder::freeze(rdb::Buffer& head, const store::Entry& entry,
                                                      const Origin& origin) {
  auto writer = rdb::FrozenWriter::freeze(entry, options_);
  if (writer) {
    rdb::write_select(head, static_cast<std::uint64_t>(origin.number));
    rdb::write_key_head(head, entry, options_);
  }
  return writer;
}

}  // namespace aerie

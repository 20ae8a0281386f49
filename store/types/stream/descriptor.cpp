#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/stream/stream.h"

namespace aerie::store {
namespace {

void add_entries(Digest& digest, const StreamLog& log) {
  log.visit({}, log.last_id, [&](const StreamEntry& entry) {
    StreamEntry::Reader words = entry.read();
    digest.then(StreamIdText(entry.id()).view()).then(words.pairs());
    for (std::size_t pairs = words.pairs(); pairs > 0; --pairs)
      digest.then(words.field()).then(words.value());
    return true;
  });
  digest.then(StreamIdText(log.last_id).view());
}

void add_group(Digest& digest, const StreamGroup& group) {
  digest.then(group.name()).then(StreamIdText(group.last_delivered).view());
  group.pending().visit_from({}, [&](const PendingEntry& entry) {
    const StreamConsumer* owner = group.owner_of(entry);
    digest.then(StreamIdText(entry.id).view()).then(owner ? owner->name() : "");
    return true;
  });
}

class StreamType final : public PackedType {
 public:
  std::string_view name() const override { return "stream"; }
  std::string_view keysizes_name() const override { return {}; }
  std::size_t length(const Value& value) const override { return view_of<Stream>(value).log().size(); }
  std::string_view packed_encoding(const Value& /*value*/) const override { return "stream"; }

  void add_to_digest(const Value& value, Digest& digest) const override {
    const Stream stream = view_of<Stream>(value);
    add_entries(digest, stream.log());
    stream.groups().for_each([&](const StreamGroup& group) { add_group(digest, group); });
  }
};

constexpr StreamType descriptor;

}  // namespace

const TypeDescriptor& stream_type = descriptor;

}  // namespace aerie::store

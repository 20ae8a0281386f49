#include "store/keyspace/digest.h"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <bit>

#include "store/types/hash/hash.h"
#include "store/types/list/list.h"
#include "store/types/set/set.h"
#include "store/types/stream/stream.h"
#include "store/types/string/string.h"
#include "store/types/zset/sorted_set.h"

namespace aerie {
namespace {

using namespace store;

std::uint64_t number_of(Expiry expiry) {
  return static_cast<std::uint64_t>(expiry.value_or(Time()).time_since_epoch().count());
}

void add_group(Digest& digest, const StreamGroup& group) {
  digest.then(group.name()).then(StreamIdText(group.last_delivered).view());
  group.pending().visit_from({}, [&](const PendingEntry& entry) {
    const StreamConsumer* owner = group.owner_of(entry);
    digest.then(StreamIdText(entry.id).view()).then(owner ? owner->name() : "");
    return true;
  });
}

void add_stream(Digest& digest, const Stream& stream) {
  const StreamLog& log = stream.log();
  log.visit({}, log.last_id, [&](const StreamEntry& entry) {
    StreamEntry::Reader words = entry.read();
    digest.then(StreamIdText(entry.id()).view()).then(words.pairs());
    for (std::size_t pairs = words.pairs(); pairs > 0; --pairs)
      digest.then(words.field()).then(words.value());
    return true;
  });
  digest.then(StreamIdText(log.last_id).view());
  stream.groups().visit_from({}, [&](const StreamGroup& group) {
    add_group(digest, group);
    return true;
  });
}

Digest content_of(Value& value, const EncodingLimits& limits) {
  Digest digest;
  Digits room;
  switch (value.type()) {
    case Type::string: digest.then(String(value, limits).text(room)); break;
    case Type::list: {
      const List list(value, limits);
      list.for_each(0, list.size(), [&](std::string_view item) { digest.then(item); });
      break;
    }
    case Type::set:
      Set(value, limits).for_each([&](std::string_view member) { digest.join(Digest().then(member)); });
      break;
    case Type::zset:
      // Adding zero makes -0 into 0.
      SortedSet(value, limits).for_each([&](const Scored& item) {
        digest.then(item.member).then(std::bit_cast<std::uint64_t>(item.score + 0.0));
      });
      break;
    case Type::hash:
      Hash(value, limits).for_each([&](const Field& field) {
        digest.join(Digest().then(field.name).then(field.value).then(number_of(field.expiry)));
      });
      break;
    case Type::stream: add_stream(digest, Stream(value, limits)); break;
  }
  return digest;
}

}  // namespace

Digest& Digest::then(std::string_view bytes) {
  const std::string input = std::string(view()).append(bytes);
  SHA1(reinterpret_cast<const unsigned char*>(input.data()), input.size(), bytes_.data());
  return *this;
}

void Digest::join(const Digest& other) {
  for (std::size_t i = 0; i < bytes_.size(); ++i) bytes_[i] ^= other.bytes_[i];
}

std::string Digest::hex() const {
  std::string text;
  for (const unsigned char byte : bytes_) text += fmt::format("{:02x}", byte);
  return text;
}

Digest digest_of(const Value& value, const EncodingLimits& limits) {
  Peek peek(value.entry());
  return content_of(peek, limits).then(name_of(value.type())).then(number_of(value.entry().expiry()));
}

Digest digest_of(const Keyspace& keyspace, const EncodingLimits& limits) {
  Digest all;
  for (int db = 0; db < keyspace.count(); ++db) {
    keyspace[db].table().for_each([&](const Entry& entry) {
      all.join(digest_of(Peek(entry), limits).then(entry.key()).then(static_cast<std::uint64_t>(db)));
    });
  }
  return all;
}

}  // namespace aerie

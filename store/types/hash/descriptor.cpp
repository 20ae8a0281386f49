#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/hash/events.h"
#include "store/types/hash/hash.h"

namespace aerie::store {
namespace {

class HashType final : public PackedType {
 public:
  std::string_view name() const override { return "hash"; }
  std::string_view keysizes_name() const override { return "hashes_items"; }
  std::size_t length(const Value& value) const override { return view_of<Hash>(value).size(); }
  std::string_view packed_encoding(const Value& value) const override {
    return value.variant() ? "hashtable" : "listpack";
  }
  void count_references(std::string_view bytes, int change) const noexcept override {
    packed_fields::count_references(bytes, change);
  }
  std::optional<FieldExpiry> field_expiry() const override { return {{"HDEL", events::hexpired}}; }

  void add_to_digest(const Value& value, Digest& digest) const override {
    view_of<Hash>(value).for_each([&](const Field& field) {
      digest.join(Digest().then(field.name).then(field.value).then_expiry(field.expiry));
    });
  }
};

constexpr HashType descriptor;

}  // namespace

const TypeDescriptor& hash_type = descriptor;

}  // namespace aerie::store

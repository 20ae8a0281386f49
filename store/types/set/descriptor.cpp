#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/set/set.h"

namespace aerie::store {
namespace {

class SetType final : public PackedType {
 public:
  std::string_view name() const override { return "set"; }
  std::string_view keysizes_name() const override { return "sets_items"; }
  std::size_t length(const Value& value) const override { return view_of<Set>(value).size(); }
  std::string_view packed_encoding(const Value& value) const override {
    return value.variant() ? "intset" : "listpack";
  }

  void add_to_digest(const Value& value, Digest& digest) const override {
    view_of<Set>(value).for_each([&](std::string_view member) { digest.join(Digest().then(member)); });
  }
};

constexpr SetType descriptor;

}  // namespace

const TypeDescriptor& set_type = descriptor;

}  // namespace aerie::store

#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/list/list.h"

namespace aerie::store {
namespace {

class ListType final : public PackedType {
 public:
  std::string_view name() const override { return "list"; }
  std::string_view keysizes_name() const override { return "lists_items"; }
  std::size_t length(const Value& value) const override { return view_of<List>(value).size(); }
  std::string_view packed_encoding(const Value& /*value*/) const override { return "listpack"; }

  void add_to_digest(const Value& value, Digest& digest) const override {
    const List list = view_of<List>(value);
    list.for_each(0, list.size(), [&](std::string_view item) { digest.then(item); });
  }
};

constexpr ListType descriptor;

}  // namespace

const TypeDescriptor& list_type = descriptor;

}  // namespace aerie::store

#include <bit>

#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/zset/sorted_set.h"

namespace aerie::store {
namespace {

class SortedSetType final : public PackedType {
 public:
  std::string_view name() const override { return "zset"; }
  std::string_view keysizes_name() const override { return "zsets_items"; }
  std::size_t length(const Value& value) const override { return view_of<SortedSet>(value).size(); }
  std::string_view packed_encoding(const Value& /*value*/) const override { return "listpack"; }

  void add_to_digest(const Value& value, Digest& digest) const override {
    view_of<SortedSet>(value).for_each([&](const Scored& item) {
      // Adding zero makes -0 into 0.
      digest.then(item.member).then(std::bit_cast<std::uint64_t>(item.score + 0.0));
    });
  }
};

constexpr SortedSetType descriptor;

}  // namespace

const TypeDescriptor& zset_type = descriptor;

}  // namespace aerie::store

#include <bit>

#include "store/keyspace/type_descriptor.h"
#include "store/table/table.h"
#include "store/types/vset/vector_set.h"

namespace aerie::store {
namespace {

using vset::VectorSetObject;

// The links count too, since they decide what a search finds. They go by name: the nodes' numbers change when
// a set has been through Redis.
Digest digest_of_node(const vset::Graph& graph, vset::NodeId node) {
  const vset::Element& element = graph.element(node);
  Digest digest;
  digest.then(element.name()).then(element.attributes()).then(element.vector());
  digest.then(std::bit_cast<std::uint64_t>(element.scale()));
  for (std::size_t layer = 0; layer <= graph.links(node).level(); ++layer) {
    std::uint64_t names = 0;
    for (const vset::NodeId neighbour : graph.links(node).in(layer))
      names += hash_bytes(graph.element(neighbour).name(), 0);
    digest.then(names);
  }
  return digest;
}

class VectorSetType final : public ObjectType<VectorSetObject> {
 public:
  std::string_view name() const override { return "vectorset"; }
  std::string_view keysizes_name() const override { return ""; }
  std::size_t length(const Value& value) const override { return value.object<VectorSetObject>().size(); }

  void add_to_digest(const Value& value, Digest& digest) const override {
    const auto& set = value.object<VectorSetObject>();
    Digest nodes;
    for (vset::NodeId node = 0; node < set.size(); ++node) nodes.join(digest_of_node(set.graph(), node));
    digest.then(static_cast<std::uint64_t>(set.space().quantization())).then(set.space().dimensions());
    digest.then(set.m()).then(set.projection().bytes()).then(nodes);
  }
};

constexpr VectorSetType descriptor;

}  // namespace

const TypeDescriptor& vset_type = descriptor;

}  // namespace aerie::store

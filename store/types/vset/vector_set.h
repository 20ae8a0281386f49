#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "store/keyspace/collection.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/vset/graph.h"
#include "store/types/vset/name_order.h"
#include "store/types/vset/projection.h"

// A vector set is a Graph (HNSW: layers of links, each with a sixteenth of the nodes of the one below) and a
// NameOrder that finds its nodes by name. A node is an Element and its Links (node.h). The Space quantizes
// vectors and compares them with kernels.h, after any Projection. search.h walks the graph, wiring.h changes
// it, and filter.h tests attributes.
//
// A snapshot holds the nodes in the order of their numbers, and nothing else has a say in what a change does.
// So equal commands keep the graphs of a primary and its replicas equal, whenever each of them was loaded.
namespace aerie::store {
namespace vset {

class VectorSetObject final : public CollectionOf<VectorSetObject, Type::vset> {
 public:
  static constexpr std::size_t min_m = 4;
  static constexpr std::size_t default_m = 16;
  static constexpr std::size_t max_m = 4096;

  VectorSetObject() = default;
  VectorSetObject(const VectorSetObject& other);
  VectorSetObject(VectorSetObject&&) noexcept = default;

  // For a new set. `m` is the usual number of a node's links in a layer above 0.
  void configure(Space space, std::size_t m, Projection projection);

  const Space& space() const { return graph_.space(); }
  std::size_t m() const { return m_; }
  const Projection& projection() const { return projection_; }
  const Graph& graph() const { return graph_; }
  std::size_t size() const { return graph_.size(); }
  std::size_t count_with_attributes() const { return count_with_attributes_; }
  // How many vectors have ever been put in, which is at least size().
  std::uint64_t insertions() const { return insertions_; }
  // No other set in this process has it.
  std::uint64_t uid() const { return uid_; }

  std::optional<NodeId> find(std::string_view name) const;
  // Calls visit(std::string_view) for the names from `first` on, in order, until it returns false.
  template <class Visit>
  void walk_names(std::string_view first, Visit visit) const {
    names_.walk(names_.lower_bound(graph_, first),
                [&](NodeId node) { return visit(graph_.element(node).name()); });
  }

  // A change that throws has changed nothing. Empty attributes are none.
  // The vector has the space's dimensions. Without `attributes` an element keeps those that it has. True if
  // the name is new.
  bool put(std::string_view name, std::span<const float> vector, std::optional<std::string_view> attributes,
           std::size_t beam_width);
  // These are false if there is no such element.
  bool set_attributes(std::string_view name, std::string_view attributes);
  bool erase(std::string_view name);

  // For loading, which has to see to it that the links are sound in the end. False if the name is taken.
  bool load_node(Owned<Element> element, Owned<Links> links);
  void load_links(NodeId node, Owned<Links> links);
  void load_insertions(std::uint64_t count) { insertions_ = count; }

  bool empty() const override { return size() == 0; }
  std::string_view encoding() const override { return "raw"; }
  std::size_t memory() const override;
  bool dispose_some() override { return graph_.dispose_some() || names_.dispose_some(); }

 private:
  friend class FrozenVectorSet;

  static std::uint64_t next_uid();

  void add(NameOrder::Position position, Owned<Element> element, std::size_t beam_width);
  void move(NodeId node, Owned<Element> element, std::size_t beam_width);
  void replace(NodeId node, Owned<Element> element);
  std::uint64_t relocate_some(std::uint64_t cursor) override;

  Graph graph_;
  NameOrder names_;
  Projection projection_;
  std::size_t m_ = default_m;
  std::size_t count_with_attributes_ = 0;
  std::uint64_t insertions_ = 0;
  std::uint64_t uid_ = next_uid();
};

}  // namespace vset

class VectorSet {
 public:
  static constexpr Type type = Type::vset;

  VectorSet(Value& value, const EncodingLimits& /*limits*/) : value_(value) {}

  vset::VectorSetObject& object() { return value_.object<vset::VectorSetObject>(); }
  const vset::VectorSetObject& object() const { return value_.object<vset::VectorSetObject>(); }

 private:
  Value& value_;
};

}  // namespace aerie::store

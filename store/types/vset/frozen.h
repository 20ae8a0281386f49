#pragma once

#include <cstddef>
#include <functional>
#include <map>

#include "store/keyspace/frozen.h"
#include "store/types/vset/node.h"

namespace aerie::store::vset {

class Graph;
class VectorSetObject;

// A frozen view of a vector set. It reads the nodes in the order of their numbers. For each that it has yet
// to read, it keeps the first Element and the first Links that leave the graph. So a node that only gains or
// loses a neighbour costs its old links, and not its vector.
class FrozenVectorSet final : public Frozen {
 public:
  explicit FrozenVectorSet(VectorSetObject& set);
  ~FrozenVectorSet() override;

  // Gives the next node. False if there is none.
  bool read_next(const std::function<void(NodeId, const Element&, const Links&)>& visit);

  // For the graph.
  void offer(NodeId node, Owned<Element> element, Cause cause) noexcept;
  void offer(NodeId node, Owned<Links> links, Cause cause) noexcept;

 private:
  template <class Part>
  struct Kept {
    Owned<Part> part;
    Cause cause;
  };
  template <class Part>
  using KeptParts = std::map<NodeId, Kept<Part>>;

  template <class Part>
  void keep(KeptParts<Part>& parts, NodeId node, Owned<Part> part, Cause cause) noexcept;
  template <class Part>
  void release_first(KeptParts<Part>& parts);
  void detach() override;
  bool release_some() override;

  Graph& graph_;
  std::size_t size_;
  NodeId next_ = 0;
  KeptParts<Element> elements_;
  KeptParts<Links> links_;
};

}  // namespace aerie::store::vset

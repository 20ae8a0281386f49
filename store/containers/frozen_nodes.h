#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "store/keyspace/frozen.h"
#include "store/memory/heap.h"
#include "store/table/table.h"

namespace aerie::store {

// The base of a view of a collection whose items are nodes, each one block that knows its `size()`.
//
// The view walks the live nodes in an order that changes do not disturb. Ahead of that walk, a node that is
// newer than the instant is noted, to be skipped, and an older one that leaves is kept. Behind it nothing
// matters. So the items come in no particular order.
//
// `hash` is that of the node's key in the collection's table.
template <class Node>
class FrozenNodes : public Frozen {
 public:
  // How many items there were.
  std::size_t size() const { return size_; }

 protected:
  FrozenNodes(Collection& collection, const Table<Node>& table)
      : Frozen(collection), newer_(table.seed()), size_(table.size()) {}

  bool has_newer() const { return !newer_.empty(); }
  bool is_newer(const Node& node, std::uint64_t hash) const {
    return has_newer() && newer_.find(node.key(), hash);
  }
  void add_newer(Node& node, std::uint64_t hash) noexcept {
    attempt([&] { change_newer([&] { newer_.insert(&node, hash); }); });
  }
  // False if the node is as old as the instant.
  bool remove_newer(const Node& node, std::uint64_t hash) noexcept {
    if (!is_newer(node, hash)) return false;
    change_newer([&] { newer_.erase(&node, hash); });
    return true;
  }

  // False if the node is still the caller's.
  bool keep(Node* node, Cause cause) noexcept {
    return attempt([&] {
      kept_.push_back({node, cause});
      note_held(heap::rounded(node->size()), cause);
    });
  }
  // Calls visit(const Node&) for a node that has been kept, and frees it. False if there is none.
  template <class Visit>
  bool take_kept(Visit visit) {
    if (kept_.empty()) return false;
    const auto [node, cause] = kept_.back();
    visit(*node);
    kept_.pop_back();
    note_freed(heap::rounded(node->size()), cause);
    heap::release(node, node->size());
    return true;
  }

 private:
  struct Kept {
    Node* node;
    Cause cause;
  };

  template <class Change>
  void change_newer(Change change) {
    const std::size_t before = newer_.memory();
    change();
    note_held(newer_.memory(), Cause::change);
    note_freed(before, Cause::change);
  }

  bool release_some() final {
    for (int left = 512; left > 0 && take_kept([](const Node&) {});) --left;
    return !kept_.empty() || newer_.dispose_some([](Node*) {});
  }

  // These are the collection's.
  Table<Node> newer_;
  std::deque<Kept> kept_;
  std::size_t size_;
};

}  // namespace aerie::store

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "store/memory/reclaimer.h"
#include "store/types/stream/vector.h"

namespace aerie::store::streams {

// Items in the order of their key(): a B+tree that is good at growing at one end and shrinking at the other.
//
//   node: [child, child, ...] or [item, item, ...]      1 to 64 of either, in a vector that fits them
//
// A node's key is that of its first item, so there are no separators to copy or keep right. Sparse nodes
// shrink instead of merging. Adding or removing an item may move the others.
//
// Its nodes may be shared with a frozen view. Whatever can change an item first unshares the path to it.
//
// An item that owns memory has owned_memory() and relocate(). One that may be huge has relocate_some() and
// dispose(), like the tree itself, and is not counted by memory().
template <class Item>
class Tree {
 public:
  using Key = decltype(std::declval<const Item&>().key());

  Tree() = default;
  Tree(const Tree&) = default;
  Tree(Tree&& other) noexcept
      : root_(std::move(other.root_)),
        size_(std::exchange(other.size_, 0)),
        memory_(std::exchange(other.memory_, 0)) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t memory() const { return memory_; }

  const Item& front() const { return root_.front(); }
  const Item& back() const { return root_.back(); }
  Item& back() {
    Node* node = &root_.unshare();
    while (!node->is_leaf()) node = &node->children.back().unshare();
    return node->items.back();
  }

  // The first item whose key is at least `key`, or null.
  const Item* lower_bound(const Key& key) const {
    const Item* found = nullptr;
    visit_from(key, [&](const Item& item) {
      found = &item;
      return false;
    });
    return found;
  }
  const Item* find(const Key& key) const {
    const Node* node = &root_;
    while (!node->is_leaf()) node = &node->children[node->child_for(key)];
    const std::size_t at = node->place_for(key);
    return at < node->items.size() && node->items[at].key() == key ? &node->items[at] : nullptr;
  }
  Item* lower_bound(const Key& key) { return unshared(std::as_const(*this).lower_bound(key)); }
  Item* find(const Key& key) { return unshared(std::as_const(*this).find(key)); }

  // The item at `cursor`, which moves on and wraps round. The tree must not be empty; as it changes, an item
  // may miss a turn.
  Item& take_turn(std::uint64_t& cursor) { return take_turn_below(root_, cursor); }

  // These call visit(const Item&) until it returns false. It must not add or remove items.
  template <class Visit>
  void visit_from(const Key& key, Visit visit) const {
    walk(root_, &key, visit);
  }
  // Backwards, over the items before `key`.
  template <class Visit>
  void visit_before(const Key& key, Visit visit) const {
    walk_back(root_, key, visit);
  }
  // These call visit() for every item.
  template <class Visit>
  void edit_each(Visit visit) {
    edit_below(root_, visit);
  }
  template <class Visit>
  void for_each(Visit visit) const {
    auto each = [&](const Item& item) {
      visit(item);
      return true;
    };
    walk(root_, nullptr, each);
  }

  // The key must be new. If it throws, the tree holds what it held.
  Item& insert(Item item) {
    const Key key = item.key();
    if (root_.is_full()) deepen();
    Node* node = &root_.unshare();
    while (!node->is_leaf()) {
      std::size_t at = node->child_for(key);
      if (node->children[at].is_full()) {
        split(*node, at, key);
        at = node->child_for(key);
      }
      node = &node->children[at].unshare();
    }
    const std::size_t at = node->place_for(key);
    recount(*node, [&] { node->items.make_room(); });
    memory_ += owned_by(item);
    ++size_;
    return node->items.insert(at, std::move(item));
  }
  // The key must be there.
  void erase(const Key& key) noexcept {
    erase_below(root_, key);
    --size_;
    while (root_.children.size() == 1) {
      memory_ -= root_.memory();
      Node only = std::move(root_.unshare().children[0]);
      root_ = std::move(only);
    }
  }
  // Calls change(), which alters what `item` owns but not its place in the order.
  template <class Change>
  void modify(Item& item, Change change) {
    const std::size_t before = item.owned_memory();
    change();
    memory_ += item.owned_memory() - before;
  }

  // As Collection::relocate_some(). The cursor is the path to a leaf, in base 64.
  std::uint64_t relocate_some(std::uint64_t cursor) { return relocate_below(root_, cursor); }
  // Frees about `budget` allocations and takes them off it. True once nothing is left; until then the tree is
  // good for nothing else.
  bool dispose(std::size_t& budget) { return dispose_below(root_, budget); }

 private:
  static constexpr std::size_t width = 64;
  static constexpr bool items_own_memory = requires(Item & item) { item.owned_memory(); };
  static constexpr bool items_may_be_huge = requires(Item & item) { item.relocate_some(0); };

  struct Node {
    bool is_leaf() const { return children.empty(); }
    std::size_t size() const { return children.size() + items.size(); }
    bool is_full() const { return size() == width; }
    std::size_t memory() const { return children.memory() + items.memory(); }
    const Frozen* view() const { return is_leaf() ? items.view() : children.view(); }
    Node& unshare() noexcept {
      if (!sharing::any()) [[likely]]
        return *this;
      children.unshare();
      items.unshare();
      return *this;
    }
    Item& front() const { return is_leaf() ? items[0] : children[0].front(); }
    Item& back() const { return is_leaf() ? items.back() : children.back().back(); }

    std::size_t child_for(const Key& key) const {
      const auto starts_by = [&](const Node& child) { return !(key < child.front().key()); };
      if (starts_by(children.back())) return children.size() - 1;
      return static_cast<std::size_t>(std::partition_point(children.begin() + 1, children.end(), starts_by) -
                                      children.begin() - 1);
    }
    std::size_t place_for(const Key& key) const {
      const auto precedes = [&](const Item& item) { return item.key() < key; };
      if (items.empty() || precedes(items.back())) return items.size();
      return static_cast<std::size_t>(std::partition_point(items.begin(), items.end(), precedes) -
                                      items.begin());
    }

    Vector<Node> children;
    Vector<Item> items;
  };

  static std::size_t owned_by([[maybe_unused]] const Item& item) {
    if constexpr (items_own_memory) return item.owned_memory();
    return 0;
  }

  Item* unshared(const Item* item) noexcept {
    if (!item || !sharing::any()) [[likely]]
      return const_cast<Item*>(item);
    // The key may lie in the item, which a view that gives up would free. So the path is found first.
    std::array<std::uint8_t, 16> path{};
    std::size_t depth = 0;
    const Node* found = &root_;
    for (; !found->is_leaf(); found = &found->children[path[depth++]])
      path[depth] = static_cast<std::uint8_t>(found->child_for(item->key()));
    const std::ptrdiff_t place = item - found->items.begin();
    Node* node = &root_.unshare();
    for (const std::uint8_t at : std::span(path.data(), depth)) node = &node->children[at].unshare();
    return node->items.begin() + place;
  }

  template <class Visit>
  static void edit_below(Node& node, Visit& visit) {
    for (Node& child : node.unshare().children) edit_below(child, visit);
    for (Item& item : node.items) visit(item);
  }

  template <class Visit>
  static bool walk(const Node& node, const Key* from, Visit& visit) {
    if (node.is_leaf()) {
      for (std::size_t at = from ? node.place_for(*from) : 0; at < node.items.size(); ++at) {
        if (!visit(std::as_const(node.items[at]))) return false;
      }
      return true;
    }
    for (std::size_t at = from ? node.child_for(*from) : 0; at < node.children.size(); ++at) {
      if (!walk(node.children[at], std::exchange(from, nullptr), visit)) return false;
    }
    return true;
  }
  template <class Visit>
  static bool walk_back(const Node& node, const Key& before, Visit& visit) {
    for (std::size_t left = node.is_leaf() ? node.place_for(before) : node.child_for(before) + 1;
         left-- > 0;) {
      if (!(node.is_leaf() ? visit(std::as_const(node.items[left]))
                           : walk_back(node.children[left], before, visit)))
        return false;
    }
    return true;
  }

  template <class Change>
  void recount(Node& node, Change change) {
    const std::size_t before = node.memory();
    change();
    memory_ += node.memory() - before;
  }
  void deepen() {
    Node root;
    root.children.make_room();
    root.children.insert(0, std::move(root_));
    memory_ += root.memory();
    root_ = std::move(root);
  }
  void split(Node& parent, std::size_t at, const Key& coming) {
    recount(parent, [&] { parent.children.make_room(); });
    Node& full = parent.children[at].unshare();
    // Growth at the end leaves full nodes behind it.
    const std::size_t kept = full.back().key() < coming ? width - 1 : width / 2;
    Node rest;
    if (full.is_leaf()) {
      rest.items = full.items.split(kept);
    } else {
      rest.children = full.children.split(kept);
    }
    memory_ += rest.memory();
    parent.children.insert(at + 1, std::move(rest));
  }
  void erase_below(Node& node, const Key& key) noexcept {
    const auto remove = [&](auto& vector, std::size_t at) {
      vector.erase(at);
      recount(node, [&] { vector.shrink_if_sparse(); });
    };
    if (node.unshare().is_leaf()) {
      const std::size_t at = node.place_for(key);
      memory_ -= owned_by(node.items[at]);
      return remove(node.items, at);
    }
    const std::size_t at = node.child_for(key);
    erase_below(node.children[at], key);
    if (node.children[at].size() == 0) remove(node.children, at);
  }

  static std::uint64_t next_cursor(const Node& node, std::size_t at, std::uint64_t inner) {
    return inner != 0 ? inner * width + at : (at + 1) % node.size();
  }
  static Item& take_turn_below(Node& node, std::uint64_t& cursor) {
    node.unshare();
    const std::size_t at = std::min<std::size_t>(cursor % width, node.size() - 1);
    std::uint64_t inner = node.is_leaf() ? 0 : cursor / width;
    Item& item = node.is_leaf() ? node.items[at] : take_turn_below(node.children[at], inner);
    cursor = next_cursor(node, at, inner);
    return item;
  }
  static std::uint64_t relocate_below(Node& node, std::uint64_t cursor) {
    node.children.relocate();
    node.items.relocate();
    const std::size_t at = cursor % width;
    if (at >= node.size()) return 0;
    std::uint64_t inner = 0;
    if (!node.is_leaf()) {
      inner = relocate_below(node.children[at], cursor / width);
    } else if constexpr (items_may_be_huge) {
      inner = node.items[at].relocate_some(cursor / width);
    } else {
      if constexpr (items_own_memory) std::ranges::for_each(node.items, &Item::relocate);
      return 0;
    }
    return next_cursor(node, at, inner);
  }
  static bool dispose_below(Node& node, std::size_t& budget) {
    if (const Frozen* view = node.view()) {
      // An open view is told of each block that is left to it, so that it knows what it holds.
      if (view->is_open() && (items_own_memory || items_may_be_huge || !node.is_leaf())) {
        node.unshare();
        budget -= std::min(budget, node.size());
      } else {
        node = {};
      }
    }
    for (; !node.children.empty(); node.children.erase(node.children.size() - 1)) {
      if (budget == 0 || !dispose_below(node.children.back(), budget)) return false;
    }
    if constexpr (items_may_be_huge) {
      for (; !node.items.empty(); node.items.erase(node.items.size() - 1)) {
        if (budget == 0 || !node.items.back().dispose(budget)) return false;
      }
    }
    budget -= std::min(budget, 1 + (items_own_memory ? node.items.size() : 0));
    node = {};
    return true;
  }

  Node root_;
  std::size_t size_ = 0;
  std::size_t memory_ = 0;
};

// The budget of one Disposable::dispose_some().
inline constexpr std::size_t allocations_per_slice = 512;

// One step of a compaction walk through several parts in turn.
template <class... Parts>
std::uint64_t relocate_some_of(std::uint64_t cursor, Parts&... parts) {
  constexpr std::uint64_t count = sizeof...(Parts);
  const std::uint64_t current = cursor % count;
  std::uint64_t index = 0;
  std::uint64_t inner = 0;
  ((inner += index++ == current ? parts.relocate_some(cursor / count) : 0), ...);
  return inner != 0 ? inner * count + current : (current + 1) % count;
}

// Takes the content of a part that has dispose(), and frees it in slices if it is big.
template <class Part>
void discard(Part& part) {
  struct Garbage final : Disposable {
    explicit Garbage(Part& source) : content(std::move(source)) {}
    std::size_t memory() const override { return content.memory(); }
    bool dispose_some() override {
      std::size_t budget = allocations_per_slice;
      return !content.dispose(budget);
    }
    Part content;
  };
  reclaim(std::make_unique<Garbage>(part));
}

}  // namespace aerie::store::streams

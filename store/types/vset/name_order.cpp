#include "store/types/vset/name_order.h"

#include <algorithm>
#include <utility>

#include "store/memory/tidying.h"

namespace aerie::store::vset {

NameOrder::NameOrder(const NameOrder& other) : NameOrder() {
  leaves_.resize(other.leaves_.size());
  for (std::size_t at = 0; at < other.leaf_count_; ++at) {
    const Leaf& source = other.leaves_[at];
    Leaf& leaf = add_leaf(at, source.capacity);
    std::copy_n(source.nodes, source.size, leaf.nodes);
    leaf.size = source.size;
  }
}

NameOrder::NameOrder(NameOrder&& other) noexcept
    : leaves_(std::move(other.leaves_)),
      leaf_count_(std::exchange(other.leaf_count_, 0)),
      leaf_memory_(std::exchange(other.leaf_memory_, 0)) {}

NameOrder::~NameOrder() {
  while (dispose_some()) continue;
}

NameOrder::Position NameOrder::lower_bound(const Graph& graph, std::string_view name) const {
  if (leaf_count_ == 0) return {};
  const auto is_before = [&](NodeId node) { return graph.element(node).name() < name; };
  const Leaf* const leaf =
      std::partition_point(leaves_.data(), leaves_.data() + leaf_count_ - 1,
                           [&](const Leaf& one) { return is_before(one.nodes[one.size - 1]); });
  const NodeId* const node = std::partition_point(leaf->nodes, leaf->nodes + leaf->size, is_before);
  return {static_cast<std::size_t>(leaf - leaves_.data()), static_cast<std::size_t>(node - leaf->nodes)};
}

std::optional<NodeId> NameOrder::find_at(Position position, const Graph& graph, std::string_view name) const {
  if (leaf_count_ == 0 || position.index == leaves_[position.leaf].size) return std::nullopt;
  const NodeId node = leaves_[position.leaf].nodes[position.index];
  return graph.element(node).name() == name ? std::optional(node) : std::nullopt;
}

void NameOrder::insert(Position position, NodeId node) {
  if (leaf_count_ == 0) add_leaf(0, 4);
  if (leaves_[position.leaf].size == max_leaf_size) {
    constexpr std::uint32_t half = max_leaf_size / 2;
    Leaf& right = add_leaf(position.leaf + 1, max_leaf_size);
    Leaf& left = leaves_[position.leaf];
    std::copy_n(left.nodes + half, half, right.nodes);
    left.size = right.size = half;
    if (position.index > half) position = {position.leaf + 1, position.index - half};
  }
  Leaf& leaf = leaves_[position.leaf];
  if (leaf.size == leaf.capacity) grow(leaf);
  std::copy_backward(leaf.nodes + position.index, leaf.nodes + leaf.size, leaf.nodes + leaf.size + 1);
  leaf.nodes[position.index] = node;
  ++leaf.size;
}

void NameOrder::erase(Position position) noexcept {
  Leaf& leaf = leaves_[position.leaf];
  std::copy(leaf.nodes + position.index + 1, leaf.nodes + leaf.size, leaf.nodes + position.index);
  if (--leaf.size == 0) {
    remove_leaf(position.leaf);
  } else {
    merge_if_sparse(position.leaf);
    if (position.leaf > 0) merge_if_sparse(position.leaf - 1);
  }
  if (leaves_.size() > 4 * leaf_count_ + 4) if_memory_allows([&] { leaves_.resize(2 * leaf_count_); });
}

NameOrder::Leaf& NameOrder::add_leaf(std::size_t at, std::uint32_t capacity) {
  if (leaves_.size() == leaf_count_) leaves_.resize(leaf_count_ + leaf_count_ / 2 + 1);
  Leaf leaf{.size = 0, .capacity = capacity};
  leaf.nodes = static_cast<NodeId*>(heap::allocate(leaf.bytes()));
  leaf_memory_ += heap::rounded(leaf.bytes());
  std::copy_backward(leaves_.data() + at, leaves_.data() + leaf_count_, leaves_.data() + leaf_count_ + 1);
  ++leaf_count_;
  return leaves_[at] = leaf;
}

void NameOrder::remove_leaf(std::size_t at) noexcept {
  leaf_memory_ -= heap::rounded(leaves_[at].bytes());
  heap::release(leaves_[at].nodes, leaves_[at].bytes());
  std::copy(leaves_.data() + at + 1, leaves_.data() + leaf_count_, leaves_.data() + at);
  --leaf_count_;
}

void NameOrder::grow(Leaf& leaf) {
  leaf.nodes = static_cast<NodeId*>(heap::resize(leaf.nodes, leaf.bytes(), 2 * leaf.bytes()));
  leaf_memory_ += heap::rounded(2 * leaf.bytes()) - heap::rounded(leaf.bytes());
  leaf.capacity *= 2;
}

void NameOrder::merge_if_sparse(std::size_t left) noexcept {
  if (left + 1 >= leaf_count_) return;
  Leaf& kept = leaves_[left];
  const Leaf& next = leaves_[left + 1];
  if (kept.size + next.size > max_leaf_size / 2) return;
  std::copy_n(next.nodes, next.size, kept.nodes + kept.size);
  kept.size += next.size;
  remove_leaf(left + 1);
}

std::size_t NameOrder::relocate_some(std::size_t cursor) {
  if (cursor == 0) leaves_.relocate();
  for (const std::size_t end = std::min(leaf_count_, cursor + 64); cursor < end; ++cursor) {
    Leaf& leaf = leaves_[cursor];
    leaf.nodes = static_cast<NodeId*>(heap::relocate(leaf.nodes, leaf.bytes()));
  }
  return cursor < leaf_count_ ? cursor : 0;
}

bool NameOrder::dispose_some() noexcept {
  for (int left = 256; left > 0 && leaf_count_ > 0; --left) remove_leaf(leaf_count_ - 1);
  return leaf_count_ > 0;
}

}  // namespace aerie::store::vset

#include "store/types/json/sequence.h"

#include <algorithm>
#include <utility>

namespace aerie::store::json::sequence {
namespace {

constexpr std::size_t max_leaf_size = 2 * max_packed_size;
constexpr std::size_t max_leaf_count = max_packed_length + 1;
constexpr std::size_t max_branch_size = 32 * link_size;

bool is_branch(const Node& node) { return node.role() == Node::Role::branch; }

bool is_too_much(const Node& like, std::size_t size, std::size_t count) {
  return is_branch(like) ? size > max_branch_size : size > max_leaf_size || count > max_leaf_count;
}
bool is_overfull(const Node& node) { return is_too_much(node, node.size, node.count); }
bool is_sparse(const Node& node) {
  return !is_too_much(node, std::size_t{4} * node.size, std::size_t{4} * node.count);
}

std::size_t offset_in_leaf(const Node& leaf, std::size_t position) {
  if (position == leaf.count) return leaf.size;
  return static_cast<std::size_t>(skip(Ref(leaf.data()), position).data() - leaf.data());
}

// The offset of the link to the child that has `position`, which becomes one in that child. The last child
// has the end.
std::size_t find_child(const Node& branch, std::size_t& position) {
  std::size_t offset = 0;
  for (; offset + link_size < branch.size; offset += link_size) {
    const std::size_t count = Ref(branch.data() + offset).length();
    if (position < count) break;
    position -= count;
  }
  return offset;
}

Fragment link_to(NodePtr child) {
  const std::size_t count = child->count;
  return {tag::array_tree, std::move(child), count};
}

// Gives the second half.
NodePtr split(NodePtr& node) {
  std::size_t offset = 0;
  if (!is_branch(*node) && node->count > max_leaf_count) {
    offset = offset_in_leaf(*node, node->count / 2);
  } else {
    do {
      offset += Ref(node->data() + offset).size();
    } while (offset + Ref(node->data() + offset).size() <= node->size / 2);
  }
  NodePtr second(node->role(), node->content().substr(offset));
  node.replace(offset, node->size - offset, {});
  return second;
}

bool try_to_merge(NodePtr& branch, std::size_t offset, const Node& child) {
  if (branch->size == link_size) return false;
  const bool is_first = offset == 0;
  const Node& neighbour = *Ref(branch->data() + (is_first ? link_size : offset - link_size)).node();
  if (is_too_much(child, child.size + neighbour.size, child.count + neighbour.count)) return false;
  NodePtr merged(child.role(), (is_first ? child : neighbour).content(),
                 (is_first ? neighbour : child).content());
  branch.replace(is_first ? 0 : offset - link_size, 2 * link_size, link_to(std::move(merged)));
  return true;
}

// Returns a child that was taken from this offset, and has changed.
void put_back(NodePtr& branch, std::size_t offset, NodePtr child) {
  if (child->count == 0) return branch.replace(offset, link_size, {});
  if (is_sparse(*child) && try_to_merge(branch, offset, *child)) return;
  if (is_overfull(*child)) branch.replace(offset + link_size, 0, link_to(split(child)));
  branch.replace(offset, link_size, link_to(std::move(child)));
}

void adjust_height(NodePtr& root) {
  if (is_overfull(*root)) {
    const Fragment second = link_to(split(root));
    const Fragment first = link_to(std::move(root));
    root = NodePtr(Node::Role::branch, first.bytes(), second.bytes());
  }
  while (is_branch(*root) && root->size <= link_size)
    root = root->size == 0 ? make({}) : NodePtr::share(*Ref(root->data()).node());
}

// Calls edit(leaf, offset).
template <class Edit>
void edit_leaf(NodePtr& node, std::size_t position, const Edit& edit) {
  if (!is_branch(*node)) return edit(node, offset_in_leaf(*node, position));
  const std::size_t offset = find_child(*node, position);
  NodePtr child = node.take(offset).take_node();
  edit_leaf(child, position, edit);
  put_back(node, offset, std::move(child));
}

// Removes a whole child within the range, or else a part of one leaf, and gives the number of values.
std::size_t erase_some(NodePtr& node, std::size_t position, std::size_t limit) {
  if (!is_branch(*node)) {
    const std::size_t count = std::min(limit, node->count - position);
    const std::size_t offset = offset_in_leaf(*node, position);
    const char* const first = node->data() + offset;
    node.replace(offset, static_cast<std::size_t>(skip(Ref(first), count).data() - first), {});
    return count;
  }
  const std::size_t offset = find_child(*node, position);
  // Whole children go first. What is left of a part would merge with each of them in turn.
  const std::size_t part = position == 0 ? 0 : Ref(node->data() + offset).length() - position;
  if (const std::size_t whole = position == 0 ? offset : offset + link_size; whole < node->size) {
    if (const std::size_t count = Ref(node->data() + whole).length(); part + count <= limit) {
      node.replace(whole, link_size, {});
      return count;
    }
  }
  NodePtr child = node.take(offset).take_node();
  const std::size_t count = erase_some(child, position, limit);
  put_back(node, offset, std::move(child));
  return count;
}

}  // namespace

NodePtr make(std::string_view values) {
  NodePtr root(Node::Role::leaf, values);
  adjust_height(root);
  return root;
}

std::string_view run_from(const Node& root, std::size_t position) {
  const Node* node = &root;
  while (is_branch(*node)) node = Ref(node->data() + find_child(*node, position)).node();
  return node->content().substr(offset_in_leaf(*node, position));
}

void insert(NodePtr& root, std::size_t position, Fragment values) {
  edit_leaf(root, position,
            [&](NodePtr& leaf, std::size_t offset) { leaf.replace(offset, 0, std::move(values)); });
  adjust_height(root);
}

void erase(NodePtr& root, std::size_t position, std::size_t count) {
  while (count > 0) {
    count -= erase_some(root, position, count);
    adjust_height(root);
  }
}

void change(NodePtr& root, std::size_t position, const Change& apply) {
  edit_leaf(root, position, [&](NodePtr& leaf, std::size_t offset) {
    Fragment value = leaf.take(offset);
    const std::size_t size = value.bytes().size();
    apply(value);
    leaf.replace(offset, size, std::move(value));
  });
  adjust_height(root);
}

}  // namespace aerie::store::json::sequence

#include "store/types/json/node.h"

#include <cstring>
#include <memory>
#include <new>

#include "store/memory/heap.h"
#include "store/memory/reclaimer.h"
#include "store/memory/tidying.h"

namespace aerie::store::json {
namespace {

// About 50 microseconds.
constexpr int nodes_per_step = 256;

std::size_t block_size(std::size_t content_size) {
  return (sizeof(Node) + content_size + alignof(Node) - 1) / alignof(Node) * alignof(Node);
}
std::size_t own_memory(std::size_t content_size) { return heap::rounded(block_size(content_size)); }
bool has_links(const Node& node) { return node.memory > own_memory(node.size); }

void set_node(const Ref link, Node* node) { put(const_cast<char*>(link.data()) + 1, node); }

// It passes over a link whose node has been taken.
template <class Visit>
void for_each_link(std::string_view values, Visit visit) {
  for (Ref value(values.data()); value.data() != values.data() + values.size(); value = value.next()) {
    if (value.is_link() && value.node()) visit(value);
  }
}

struct Totals {
  std::size_t count = 0;
  std::size_t linked_memory = 0;
};

Totals measure(Node::Role role, std::string_view values) {
  Totals totals;
  for (Ref value(values.data()); value.data() != values.data() + values.size(); value = value.next()) {
    totals.count += role == Node::Role::branch ? value.length() : 1;
    if (value.is_link() && value.node()) totals.linked_memory += value.node()->memory;
  }
  return totals;
}

// Drops a reference, and says whether that is finished. If not, the node has none left, its count is the
// offset to go on from, and the next call does so.
bool release_some(Node& node, int& steps) noexcept {
  --steps;
  if (node.references > 0) {
    if (--node.references > 0) return true;
    node.count = has_links(node) ? 0 : node.size;
  }
  while (node.count < node.size) {
    const Ref value(node.data() + node.count);
    if (value.is_link() && value.node() && (steps <= 0 || !release_some(*value.node(), steps))) return false;
    node.count += static_cast<std::uint32_t>(value.size());
  }
  heap::release(&node, block_size(node.size));
  return true;
}

std::size_t exclusive_memory_of(const Node& node) {
  if (node.references > 1) return 0;
  std::size_t memory = own_memory(node.size);
  if (has_links(node))
    for_each_link(node.content(), [&](Ref link) { memory += exclusive_memory_of(*link.node()); });
  return memory;
}

// A position in the walk is the memory of all nodes before it, so whole trees can be passed over.
struct Relocation {
  Node* move(Node* node) {
    if (position >= start) {
      --steps;
      // Garbage that waits to be freed may still point to it.
      if (node->references == 1) node = static_cast<Node*>(heap::relocate(node, block_size(node->size)));
    }
    position += own_memory(node->size);
    return node;
  }
  void move_below(const Node& node) {
    if (!has_links(node)) return;
    for_each_link(node.content(), [&](Ref link) {
      if (steps <= 0) return;
      if (position + link.node()->memory <= start) {
        position += link.node()->memory;
        return;
      }
      set_node(link, move(link.node()));
      move_below(*link.node());
    });
  }

  std::uint64_t start;
  std::uint64_t position = 0;
  int steps = nodes_per_step / 4;
};

class Garbage final : public Disposable {
 public:
  Garbage(NodePtr& root, std::size_t memory) : root_(std::move(root)), memory_(memory) {}

  std::size_t memory() const override { return memory_; }
  // Some of it may be shared.
  bool memory_is_estimated() const override { return true; }
  bool dispose_some() override { return root_.dispose_some(); }

 private:
  NodePtr root_;
  std::size_t memory_;
};

}  // namespace

NodePtr::NodePtr(Node::Role role, std::string_view content, std::string_view more_content) {
  const std::size_t size = content.size() + more_content.size();
  node_ = new (heap::allocate(block_size(size))) Node{};
  node_->memory = own_memory(size);
  node_->references = 1;
  node_->role_bits = static_cast<std::uint8_t>(role);
  node_->size = static_cast<std::uint32_t>(size);
  copy_bytes(node_->data(), content);
  copy_bytes(node_->data() + content.size(), more_content);
  if (role == Node::Role::text) return;
  const Totals totals = measure(role, node_->content());
  node_->count = static_cast<std::uint32_t>(totals.count);
  node_->memory += totals.linked_memory;
  if (totals.linked_memory > 0) for_each_link(node_->content(), [](Ref link) { ++link.node()->references; });
}

NodePtr NodePtr::share(const Node& node) {
  Node& shared = const_cast<Node&>(node);
  ++shared.references;
  return NodePtr(&shared);
}

NodePtr NodePtr::copy(const Node& node) {
  NodePtr result(node.role(), node.content());
  if (!has_links(node)) return result;
  for_each_link(result->content(), [](Ref link) {
    Node* const original = link.node();
    set_node(link, copy(*original).release());
    --original->references;
  });
  return result;
}

std::size_t NodePtr::exclusive_memory() const { return node_ ? exclusive_memory_of(*node_) : 0; }

void NodePtr::unshare() {
  if (node_->references > 1) *this = NodePtr(node_->role(), node_->content());
}

Fragment NodePtr::take(std::size_t offset) {
  unshare();
  const Ref value(node_->data() + offset);
  Fragment taken{std::string(value.bytes())};
  if (value.is_link()) {
    node_->memory -= value.node()->memory;
    set_node(value, nullptr);
  }
  return taken;
}

void NodePtr::replace(std::size_t offset, std::size_t size, Fragment values) {
  unshare();
  const std::string_view content = node_->content();
  const std::string_view removed = content.substr(offset, size);
  const std::string_view tail = content.substr(offset + size);
  const std::size_t new_size = content.size() - size + values.bytes().size();
  const std::size_t memory_before = own_memory(content.size());
  const std::size_t memory_after = own_memory(new_size);
  Node* const target =
      memory_after == memory_before ? node_ : new (heap::allocate(block_size(new_size))) Node(*node_);

  const Totals lost = measure(node_->role(), removed);
  const Totals gained = measure(node_->role(), values.bytes());
  if (lost.linked_memory > 0) for_each_link(removed, [](Ref link) { const NodePtr dropped(link.node()); });
  if (target != node_) std::memcpy(target->data(), content.data(), offset);
  std::memmove(target->data() + offset + values.bytes().size(), tail.data(), tail.size());
  copy_bytes(target->data() + offset, values.bytes());
  values.bytes_.clear();

  target->size = static_cast<std::uint32_t>(new_size);
  target->count = static_cast<std::uint32_t>(target->count + gained.count - lost.count);
  target->memory = target->memory + memory_after + gained.linked_memory - memory_before - lost.linked_memory;
  if (target != node_) heap::release(std::exchange(node_, target), block_size(content.size()));
}

bool NodePtr::dispose_some() noexcept {
  int steps = nodes_per_step;
  if (node_ && release_some(*node_, steps)) node_ = nullptr;
  return node_ != nullptr;
}

void NodePtr::discard() noexcept {
  const std::size_t size = memory();
  // A step may not be enough for the few nodes that an ordinary change has replaced.
  for (int steps = 0; steps < 4; ++steps) {
    if (!dispose_some()) return;
  }
  if (!if_memory_allows([&] { reclaim(std::make_unique<Garbage>(*this, size)); })) *this = {};
}

std::uint64_t NodePtr::relocate_some(std::uint64_t cursor) {
  if (cursor >= memory()) return 0;
  Relocation relocation{cursor};
  node_ = relocation.move(node_);
  relocation.move_below(*node_);
  return relocation.position < memory() ? relocation.position : 0;
}

Fragment::Fragment(std::uint8_t link_tag, NodePtr node, std::size_t length) : bytes_(link_size, '\0') {
  put(&bytes_[0], link_tag);
  put(&bytes_[1], node.release());
  put(&bytes_[9], static_cast<std::uint32_t>(length));
}

Fragment Fragment::share(Ref value) {
  Fragment shared{std::string(value.bytes())};
  if (value.is_link()) ++value.node()->references;
  return shared;
}

Fragment Fragment::copy(Ref value) {
  return value.is_link() ? Fragment(value.tag(), NodePtr::copy(*value.node()), value.length()) : share(value);
}

Fragment Fragment::string(std::string_view text, std::string_view more_text) {
  const std::size_t size = text.size() + more_text.size();
  if (!fits_packed(size)) return {tag::long_string, NodePtr(Node::Role::text, text, more_text), size};
  Fragment packed;
  append_string(packed.bytes_, text, more_text);
  return packed;
}

Fragment Fragment::name(std::string_view text) {
  if (!fits_packed(text.size())) return string(text);
  Fragment packed;
  append_name(packed.bytes_, text, hash_name(text));
  return packed;
}

Fragment Fragment::container(Kind kind) {
  Fragment packed{std::string(container_header_size, '\0')};
  put_container_header(packed.bytes_.data(), kind, container_header_size, 0);
  return packed;
}

NodePtr Fragment::take_node() noexcept {
  NodePtr node(ref().node());
  bytes_.clear();
  return node;
}

void append_string(std::string& out, std::string_view text, std::string_view more_text) {
  const std::size_t size = text.size() + more_text.size();
  if (size < tag::shared_name) {
    out += static_cast<char>(size);
  } else {
    out += static_cast<char>(tag::string);
    out += static_cast<char>(size + string_header_size);
    out += static_cast<char>((size + string_header_size) >> 8);
  }
  out += text;
  if (!more_text.empty()) out += more_text;
}

void append_name(std::string& out, std::string_view name, std::uint64_t hash) {
  const std::optional<std::size_t> number = shared_names.number_of(name, hash);
  if (!number) return append_string(out, name);
  out += static_cast<char>(tag::shared_name | *number >> 8);
  out += static_cast<char>(*number);
}

}  // namespace aerie::store::json

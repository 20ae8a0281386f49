#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "store/types/json/encoding.h"

// The two owners: NodePtr of a node, and Fragment of a value that lies in none.
//
// Nodes count their references, and one with several is copied before it changes. So whoever holds a root
// keeps the whole tree as it was. A change that throws leaves its own tree good only for destruction.
namespace aerie::store::json {

class Fragment;

class NodePtr {
 public:
  NodePtr() = default;
  // It shares the nodes that `content` links to.
  NodePtr(Node::Role role, std::string_view content, std::string_view more_content = {});
  NodePtr(NodePtr&& other) noexcept : node_(other.release()) {}
  NodePtr& operator=(NodePtr other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodePtr() {
    while (node_ && dispose_some()) continue;
  }
  static NodePtr share(const Node& node);
  // It shares nothing.
  static NodePtr copy(const Node& node);

  explicit operator bool() const { return node_ != nullptr; }
  const Node& operator*() const { return *node_; }
  const Node* operator->() const { return node_; }
  std::size_t memory() const { return node_ ? std::size_t{node_->memory} : 0; }
  // What would be freed with it. This walks those nodes.
  std::size_t exclusive_memory() const;

  // Moves out the value at this offset, in whose place replace() must then put something.
  Fragment take(std::size_t offset);
  // Of `size` bytes, which are whole values.
  void replace(std::size_t offset, std::size_t size, Fragment values);

  // As Disposable::dispose_some(). It is null once the answer is false.
  bool dispose_some() noexcept;
  // Lets go now, and leaves long work to the reclaimer.
  void discard() noexcept;
  // As Collection::relocate_some().
  std::uint64_t relocate_some(std::uint64_t cursor);

 private:
  friend class Fragment;

  explicit NodePtr(Node* node) : node_(node) {}
  Node* release() noexcept { return std::exchange(node_, nullptr); }
  void unshare();

  Node* node_ = nullptr;
};

// One link, or else packed values: mostly one, or none.
class Fragment {
 public:
  Fragment() = default;
  explicit Fragment(std::string packed) : bytes_(std::move(packed)) {}
  Fragment(std::uint8_t link_tag, NodePtr node, std::size_t length);
  Fragment(Fragment&& other) noexcept : bytes_(std::move(other.bytes_)) { other.bytes_.clear(); }
  Fragment& operator=(Fragment&& other) noexcept {
    bytes_.swap(other.bytes_);
    return *this;
  }
  ~Fragment() {
    if (is_link()) take_node();
  }

  static Fragment share(Ref value);
  static Fragment copy(Ref value);
  static Fragment null() { return of_tag(tag::null); }
  static Fragment boolean(bool value) { return of_tag(value ? tag::true_value : tag::false_value); }
  static Fragment number(Number value) { return share(PackedNumber(value).ref()); }
  static Fragment string(std::string_view text, std::string_view more_text = {});
  static Fragment name(std::string_view text);
  static Fragment container(Kind kind);

  bool empty() const { return bytes_.empty(); }
  bool is_link() const { return !empty() && ref().is_link(); }
  Ref ref() const { return Ref(bytes_.data()); }
  std::string_view bytes() const { return bytes_; }
  // For changing one that is no link.
  std::string& packed() { return bytes_; }
  // Of a link. It leaves the fragment empty.
  NodePtr take_node() noexcept;

 private:
  friend class NodePtr;

  static Fragment of_tag(std::uint8_t code) { return Fragment(std::string(1, static_cast<char>(code))); }

  std::string bytes_;
};

inline bool fits_packed(std::size_t text_size) { return text_size <= max_packed_size - string_header_size; }
// These are for text that fits_packed(). `hash` is hash_name(name).
void append_string(std::string& out, std::string_view text, std::string_view more_text = {});
void append_name(std::string& out, std::string_view name, std::uint64_t hash);

}  // namespace aerie::store::json

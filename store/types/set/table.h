#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/containers/counted_text.h"
#include "store/containers/node_table.h"
#include "store/keyspace/collection.h"

namespace aerie::store {

// A big set.
class MemberTable final : public CollectionOf<MemberTable, Type::set> {
 public:
  // One counted text.
  struct Node {
    std::string_view key() const { return counted::read(reinterpret_cast<const char*>(this)); }
    std::size_t size() const { return counted::size_of(key()); }
  };

  MemberTable() = default;
  MemberTable(const MemberTable& other) : CollectionOf(other) {
    other.nodes_->for_each([this](const Node& node) { add(node.key()); });
  }
  MemberTable(MemberTable&&) noexcept = default;

  const NodeTable<Node>& nodes() const { return nodes_; }

  std::unique_ptr<FrozenTable<Node>> freeze() { return nodes_.freeze(*this); }

  bool add(std::string_view member) {
    const std::uint64_t hash = nodes_->hash(member);
    if (nodes_->find(member, hash)) return false;
    nodes_.put(nullptr, hash, counted::size_of(member), [member](char* out) { counted::write(out, member); });
    return true;
  }
  bool erase(std::string_view member) {
    const std::uint64_t hash = nodes_->hash(member);
    Node* node = nodes_->find(member, hash);
    if (node) nodes_.erase(node, hash);
    return node != nullptr;
  }

  bool empty() const override { return nodes_->empty(); }
  std::string_view encoding() const override { return "hashtable"; }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + nodes_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) override {
    return nodes_.relocate_some(cursor, [](Node&) {});
  }
  bool dispose_some() override { return nodes_.dispose_some(); }

 private:
  NodeTable<Node> nodes_;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "store/containers/frozen_table.h"
#include "store/memory/heap.h"
#include "store/table/table.h"

// What several types are built from: records.h packs small values, NodeTable holds the items of big ones,
// FrozenTable shows those to a snapshot, and Sample picks among them at random.
namespace aerie::store {

// A Table that owns its nodes, each of which is one block of plain bytes that knows its `size()`.
template <class Node>
class NodeTable {
 public:
  NodeTable() = default;
  NodeTable(NodeTable&& other) noexcept
      : table_(std::move(other.table_)), node_memory_(std::exchange(other.node_memory_, 0)) {}
  ~NodeTable() {
    while (dispose_some()) continue;
  }

  const Table<Node>* operator->() const { return &table_; }
  const Table<Node>& operator*() const { return table_; }
  std::size_t memory() const { return table_.memory() + node_memory_; }

  // `owner` is the collection that this is a part of.
  std::unique_ptr<FrozenTable<Node>> freeze(Collection& owner) {
    return std::make_unique<FrozenTable<Node>>(owner, table_, view_);
  }
  // If not, a change must put() a new node in its place.
  bool may_change_in_place(const Node& node, std::uint64_t hash) const {
    return !view_ || !view_->needs(node, hash);
  }

  // Adds a node of `size` bytes, which write(char*) fills, in the place of `old` if there is one.
  template <class Write>
  Node* put(Node* old, std::uint64_t hash, std::size_t size, Write write) {
    auto* bytes = static_cast<char*>(heap::allocate(size));
    node_memory_ += heap::rounded(size);
    write(bytes);
    auto* node = reinterpret_cast<Node*>(bytes);
    if (old) {
      table_.replace(old, node, hash);
      retire(old, hash, Cause::change);
    } else {
      try {
        table_.insert(node, hash);
      } catch (...) {
        release(node);
        throw;
      }
    }
    if (view_) view_->note_insertion(*node, hash);
    return node;
  }
  void erase(Node* node, std::uint64_t hash) noexcept {
    table_.erase(node, hash);
    retire(node, hash, Cause::deletion);
  }

  // The rounds of a look-up's prefetching, from 0. False after the last.
  bool prefetch(std::string_view key, int round) const {
    const std::uint64_t hash = table_.hash(key);
    if (round == 1) return table_.prefetch_node(hash).may_have_spilled;
    if (round == 0) table_.prefetch_bucket(hash);
    if (round == 2) table_.prefetch_spilled_node(hash);
    return round == 0;
  }

  // For a loop over many keys, each `stride` words from the last: asks for the bucket of one that is soon to
  // come.
  void prefetch_ahead(std::span<const std::string_view> words, std::size_t index,
                      std::size_t stride = 1) const {
    constexpr std::size_t distance = 8;
    if (const std::size_t ahead = index + distance * stride; ahead < words.size())
      table_.prefetch_bucket(table_.hash(words[ahead]));
  }

  // As Collection's. moved(Node&) is told of each node that has a new address.
  template <class Moved>
  Cursor relocate_some(Cursor cursor, Moved moved) {
    constexpr int buckets_per_step = 32;
    cursor %= Directory::cursor_limit;
    for (int step = 0; step < buckets_per_step; ++step) {
      cursor = table_.relocate(cursor, [&](Node* node) {
        auto* placed = static_cast<Node*>(heap::relocate(node, node->size()));
        if (placed != node) moved(*placed);
        return placed;
      });
      if (cursor == 0) break;
    }
    return cursor;
  }
  bool dispose_some() {
    return table_.dispose_some([this](Node* node) { release(node); });
  }

 private:
  void retire(Node* node, std::uint64_t hash, Cause cause) noexcept {
    if (view_ && view_->take(node, hash, cause)) {
      node_memory_ -= heap::rounded(node->size());
    } else {
      release(node);
    }
  }
  void release(Node* node) noexcept {
    const std::size_t size = node->size();
    node_memory_ -= heap::rounded(size);
    heap::release(node, size);
  }

  Table<Node> table_;
  std::size_t node_memory_ = 0;
  FrozenTable<Node>* view_ = nullptr;
};

}  // namespace aerie::store

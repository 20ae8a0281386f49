#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "store/table/directory.h"

// Table adds the type of its nodes to a Directory, which maps the top bits of a hash to a Segment of Buckets.
namespace aerie::store {

// The hash table of the keyspace and of big collections, at 7.5 to 15 bytes a node. It grows and shrinks in
// steps of a few microseconds. It holds pointers to nodes that it does not own and never moves. A node has
// `std::string_view key() const` and an address that is a multiple of 4.
//
// `hash` is always this table's hash(key).
template <class Node>
class Table : public Directory {
 public:
  explicit Table(std::uint64_t seed = random_seed())
      : Directory([](const std::byte* node) { return reinterpret_cast<const Node*>(node)->key(); }, seed) {}

  Node* find(std::string_view key) const { return find(key, hash(key)); }
  [[gnu::always_inline]] Node* find(std::string_view key, std::uint64_t hash) const {
    return as_node(segment_of(hash).search(
        hash, [key](const Bucket& bucket, unsigned slot) __attribute__((always_inline)) {
          return same_bytes(as_node(bucket.node(slot))->key(), key);
        }));
  }

  // For one who has only the hash: matches(const Node&) is asked of the nodes that may have it.
  template <class Matches>
  Node* find_if(std::uint64_t hash, Matches matches) const {
    return as_node(segment_of(hash).search(
        hash, [&](const Bucket& bucket, unsigned slot) { return matches(*as_node(bucket.node(slot))); }));
  }

  // The key must be new. If it throws, the table holds what it held.
  void insert(Node* node, std::uint64_t hash) { insert_node(hash, as_bytes(node)); }
  void erase(const Node* node, std::uint64_t hash) noexcept { erase_node(hash, as_bytes(node)); }
  // For a node that has moved. The old one is not read.
  void replace(const Node* old, Node* node, std::uint64_t hash) noexcept {
    segment_of(hash).search(hash, [&](Bucket& bucket, unsigned slot) {
      if (bucket.node(slot) != as_bytes(old)) return false;
      bucket.set(slot, bucket.tag(slot), as_bytes(node), bucket.distance(slot));
      return true;
    });
  }

  // A fair pick; null if the table is empty.
  Node* random(Random& random) const { return as_node(random_node(random)); }

  // Calls visit(Node&) for the few nodes whose home is the bucket at `cursor`, and returns the next cursor.
  // A whole walk meets every node that was there throughout; twice only if the table shrank meanwhile.
  // `visit` may erase or replace the node that it is given.
  template <class Visit>
  Cursor scan(Cursor cursor, Visit visit) const {
    const Segment& segment = segment_of(hash_at(cursor));
    const std::size_t home = segment.home_of(hash_at(cursor));
    const Cursor next = after_bucket(segment, cursor);
    std::array<Node*, Bucket::slots*(Bucket::furthest + 1)> nodes;
    std::size_t count = 0;
    segment.for_each_from(
        home, [&](const Bucket& bucket, unsigned slot) { nodes[count++] = as_node(bucket.node(slot)); });
    segment.prefetch_nodes(home + 2);
    for (std::size_t i = 0; i < count; ++i) visit(*nodes[i]);
    return next;
  }

  // Calls visit(Node&) once for each node. It must not change the table.
  template <class Visit>
  void for_each(Visit visit) const {
    Cursor cursor = 0;
    do {
      cursor = scan(cursor, [&](Node& node) { visit(node); });
    } while (cursor != 0);
  }

  // A step of compaction's walk: move(Node*) returns the node's new place, or the old one.
  template <class Move>
  Cursor relocate(Cursor cursor, Move move) {
    relocate_at(cursor);
    const Segment& segment = segment_of(hash_at(cursor));
    const std::size_t home = segment.home_of(hash_at(cursor));
    segment.prefetch_nodes(home + 2);
    segment.for_each_from(home, [&](Bucket& bucket, unsigned slot) {
      bucket.set(slot, bucket.tag(slot), as_bytes(move(as_node(bucket.node(slot)))), bucket.distance(slot));
    });
    return after_bucket(segment, cursor);
  }

  // Calls free(Node*) for up to about a thousand nodes, and returns whether any are left. Until none are,
  // the table is good for nothing else.
  template <class Free>
  bool dispose_some(Free free) {
    if (memory() == 0) return false;
    last_segment().for_each([&](std::byte* node) { free(as_node(node)); });
    drop_last_segment();
    return memory() > 0;
  }

 private:
  static Node* as_node(std::byte* node) { return reinterpret_cast<Node*>(node); }
  static std::byte* as_bytes(const Node* node) {
    return reinterpret_cast<std::byte*>(const_cast<Node*>(node));
  }
};

}  // namespace aerie::store

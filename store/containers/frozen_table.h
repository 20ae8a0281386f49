#pragma once

#include <cstdint>

#include "store/containers/frozen_nodes.h"

namespace aerie::store {

// A frozen view of a NodeTable, which it walks in hash order.
template <class Node>
class FrozenTable final : public FrozenNodes<Node> {
 public:
  // `link` is the table's pointer to its view.
  FrozenTable(Collection& collection, const Table<Node>& table, FrozenTable*& link)
      : FrozenNodes<Node>(collection, table), table_(table), link_(link) {
    link_ = this;
  }
  ~FrozenTable() override { this->dispose(); }

  // Gives a few items: visit_live(const Node&) those that are still in the table, and visit_kept the others.
  // False after the last.
  template <class VisitLive, class VisitKept>
  bool read_some(VisitLive visit_live, VisitKept visit_kept) {
    if (this->take_kept(visit_kept)) return true;
    if (cursor_ == Directory::cursor_limit) return false;
    // A table that has shrunk has wider buckets, and the first may start behind the cursor.
    const bool must_check = this->has_newer() || !table_.starts_bucket(cursor_);
    const Cursor next = table_.scan(cursor_, [&](const Node& node) {
      if (must_check) {
        const std::uint64_t hash = table_.hash(node.key());
        if (!is_ahead(hash) || this->remove_newer(node, hash)) return;
      }
      visit_live(node);
    });
    cursor_ = next == 0 ? Directory::cursor_limit : next;
    return true;
  }

  // The rest is for the table.
  // Whether this node must be replaced rather than changed in place.
  bool needs(const Node& node, std::uint64_t hash) const {
    return is_ahead(hash) && !this->is_newer(node, hash);
  }
  void note_insertion(Node& node, std::uint64_t hash) noexcept {
    if (is_ahead(hash)) this->add_newer(node, hash);
  }
  // For a node that has left the table. Whether the view has taken it over.
  bool take(Node* node, std::uint64_t hash, Cause cause) noexcept {
    return is_ahead(hash) && !this->remove_newer(*node, hash) && this->keep(node, cause);
  }

 private:
  bool is_ahead(std::uint64_t hash) const { return Directory::cursor_of(hash) >= cursor_; }
  void detach() override { link_ = nullptr; }

  const Table<Node>& table_;
  FrozenTable*& link_;
  Cursor cursor_ = 0;
};

}  // namespace aerie::store

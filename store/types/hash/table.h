#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/containers/node_table.h"
#include "store/keyspace/collection.h"
#include "store/types/hash/expiry_queue.h"

namespace aerie::store {

// A big hash.
class FieldTable final : public CollectionOf<FieldTable, Type::hash> {
 public:
  FieldTable() = default;
  FieldTable(const FieldTable& other);
  FieldTable(FieldTable&&) noexcept = default;

  const NodeTable<FieldNode>& nodes() const { return nodes_; }
  Field field_of(const FieldNode& node) const {
    const FieldRecord record = node.record();
    return {record.name, record.value, record.stamp ? queue_[*record.stamp].time : Expiry()};
  }
  std::size_t count_expired(Time now, std::size_t maximum) const { return queue_.count_before(now, maximum); }

  // The stamp of a node that the view has kept is its time.
  std::unique_ptr<FrozenTable<FieldNode>> freeze() { return nodes_.freeze(*this); }

  // Returns whether the field is new.
  bool put(Field field, OldExpiry old_expiry = OldExpiry::replace);
  // These return whether the field was there.
  bool set_expiry(std::string_view name, Expiry expiry);
  bool erase(std::string_view name);

  bool empty() const override { return nodes_->empty(); }
  std::string_view encoding() const override { return "hashtable"; }
  std::size_t memory() const override {
    return heap::rounded(sizeof *this) + nodes_.memory() + queue_.memory();
  }
  std::uint64_t relocate_some(std::uint64_t cursor) override;
  bool dispose_some() override { return nodes_.dispose_some(); }
  Expiry next_field_expiry() const override { return queue_.empty() ? Expiry() : queue_[0].time; }
  std::vector<std::string> remove_expired_fields(Time now, std::size_t limit) override;

 private:
  void stamp_with_time(FieldNode& leaving) const;
  void write(FieldNode* old, std::uint64_t hash, const Field& field);

  NodeTable<FieldNode> nodes_;
  FieldQueue queue_;
};

}  // namespace aerie::store

#include "store/types/hash/table.h"

#include <optional>

namespace aerie::store {

FieldTable::FieldTable(const FieldTable& other) : CollectionOf(other) {
  other.nodes_->for_each(
      [&](const FieldNode& node) { write(nullptr, nodes_->hash(node.key()), other.field_of(node)); });
}

bool FieldTable::put(Field field, OldExpiry old_expiry) {
  const std::uint64_t hash = nodes_->hash(field.name);
  FieldNode* old = nodes_->find(field.name, hash);
  if (old && old_expiry == OldExpiry::keep) field.expiry = field_of(*old).expiry;
  write(old, hash, field);
  return old == nullptr;
}

bool FieldTable::set_expiry(std::string_view name, Expiry expiry) {
  const std::uint64_t hash = nodes_->hash(name);
  FieldNode* node = nodes_->find(name, hash);
  if (!node) return false;
  const FieldRecord record = node->record();
  if (record.stamp.has_value() != expiry.has_value() ||
      (expiry && !nodes_.may_change_in_place(*node, hash))) {
    write(node, hash, {name, record.value, expiry});
  } else if (expiry) {
    queue_.replace(*record.stamp, {*expiry, node});
  }
  return true;
}

void FieldTable::stamp_with_time(FieldNode& leaving) const {
  if (const Expiry expiry = field_of(leaving).expiry)
    leaving.set_stamp(static_cast<std::uint64_t>(expiry->time_since_epoch().count()));
}

// The value may be the old node's own if that cannot be changed in place.
void FieldTable::write(FieldNode* old, std::uint64_t hash, const Field& field) {
  const std::optional<std::uint64_t> place = old ? old->record().stamp : std::nullopt;
  FieldRecord record{field.name, field.value, std::nullopt};
  if (field.expiry) {
    record.stamp = 0;
    if (!place) queue_.make_room();
  }
  FieldNode* node = old;
  if (old && place.has_value() == record.stamp.has_value() &&
      heap::rounded(old->size()) == heap::rounded(record.size()) && nodes_.may_change_in_place(*old, hash)) {
    record.write(old->data());
  } else {
    node = nodes_.put(old, hash, record.size(), [&](char* out) {
      record.write(out);
      if (old) stamp_with_time(*old);
    });
  }
  if (field.expiry) {
    if (place) {
      queue_.replace(*place, {*field.expiry, node});
    } else {
      queue_.push({*field.expiry, node});
    }
  } else if (place) {
    queue_.erase(*place);
  }
}

bool FieldTable::erase(std::string_view name) {
  const std::uint64_t hash = nodes_->hash(name);
  FieldNode* node = nodes_->find(name, hash);
  if (!node) return false;
  if (const auto place = node->record().stamp) {
    stamp_with_time(*node);
    queue_.erase(*place);
  }
  nodes_.erase(node, hash);
  return true;
}

std::uint64_t FieldTable::relocate_some(std::uint64_t cursor) {
  if (cursor == 0) queue_.relocate();
  return nodes_.relocate_some(cursor, [this](FieldNode& node) { queue_.note_move(node); });
}

std::vector<std::string> FieldTable::remove_expired_fields(Time now, std::size_t limit) {
  std::vector<std::string> names;
  while (names.size() < limit && !queue_.empty() && queue_[0].time < now) {
    erase(names.emplace_back(queue_[0].node->key()));
  }
  return names;
}

}  // namespace aerie::store

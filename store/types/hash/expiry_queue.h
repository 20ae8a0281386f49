#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "store/memory/block.h"
#include "store/types/hash/record.h"

namespace aerie::store {

// A big hash's node: one FieldRecord.
struct FieldNode {
  char* data() { return reinterpret_cast<char*>(this); }
  const char* data() const { return reinterpret_cast<const char*>(this); }
  FieldRecord record() const { return FieldRecord::read(data()); }
  std::string_view key() const { return counted::read(data()); }
  std::size_t size() const { return static_cast<std::size_t>(record().end() - data()); }
  // It must have one already.
  void set_stamp(std::uint64_t stamp) { FieldRecord::write_stamp(data() + counted::size_of(key()), stamp); }
};

// The expiry times of a big hash, earliest first: a heap with four children to a parent. It keeps each
// node's stamp equal to its place, so that any time can be read, changed or removed.
class FieldQueue {
 public:
  struct Item {
    Time time;
    FieldNode* node;
  };

  FieldQueue() = default;
  FieldQueue(FieldQueue&& other) noexcept
      : items_(std::move(other.items_)), size_(std::exchange(other.size_, 0)), latest_(other.latest_) {}

  bool empty() const { return size_ == 0; }
  const Item& operator[](std::size_t place) const { return items_[place]; }
  // In time that follows the answer, unless that is all of them. It may stop counting at `maximum`.
  std::size_t count_before(Time time, std::size_t maximum) const {
    return latest_ < time ? size_ : count_below(0, time, maximum);
  }
  std::size_t memory() const { return items_.memory(); }

  // After this, one push() cannot fail.
  void make_room();
  void push(Item item) { settle(size_++, item); }
  void replace(std::size_t place, Item item) { settle(place, item); }
  // The item's node is not touched, and may have been freed.
  void erase(std::size_t place) noexcept;

  void note_move(FieldNode& node);
  void relocate() { items_.relocate(); }

 private:
  static constexpr std::size_t children = 4;

  std::size_t count_below(std::size_t place, Time time, std::size_t maximum) const;
  void settle(std::size_t place, Item item);
  void store(std::size_t place, Item item);

  Block<Item> items_;
  std::size_t size_ = 0;
  // No item is later.
  Time latest_ = Time::min();
};

}  // namespace aerie::store

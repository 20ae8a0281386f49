#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/list/deque.h"

namespace aerie::store {

// A view of a value as a list. While it fits list-max-listpack-size it is packed:
//
//   | count (2) | run |
//
// Beyond that it is a ListDeque, until it is down to one chunk of half the limit.
//
// Indexes and counts must be in range, and new items must not point into the list. An index is found in
// logarithmic time, so a long walk can be resumed by one.
class List {
 public:
  static constexpr Type type = Type::list;

  List(Value& value, const EncodingLimits& limits)
      : value_(value), limit_(limits.list_max_listpack_size, limits.list_compress_depth) {}

  std::size_t size() const { return value_.is_object() ? deque().size() : packed().count; }

  // Passes over `skip` items at one end, and calls visit(const ListItem&) for the next `count`, or until it
  // returns false.
  template <class Visit>
  void walk(End from, std::size_t skip, std::size_t count, Visit visit) const {
    TextBuffer buffer;
    walk(from, skip, count, visit, buffer);
  }
  // Calls visit(std::string_view) for `count` items, from the one at `first` on.
  template <class Visit>
  void for_each(std::size_t first, std::size_t count, Visit visit) const {
    Digits digits;
    walk(End::front, first, count, [&](const ListItem& item) {
      visit(item.text(digits));
      return true;
    });
  }
  // The item `skip` places from one end. The view lasts until the list changes or `buffer` is used again.
  std::string_view at(End from, std::size_t skip, TextBuffer& buffer) const {
    std::string_view text;
    const auto keep = [&](const ListItem& item) {
      text = item.text(buffer);
      return false;
    };
    walk(from, skip, 1, keep, buffer);
    return text;
  }
  std::optional<std::size_t> find(std::string_view text) const;

  void push(End side, std::string_view text);
  void drop(End side, std::size_t count);
  // Moves the item at one end to the other.
  void rotate(End from);
  // Before the item at `index`, which may also be size().
  void insert(std::size_t index, std::string_view text);
  void set(std::size_t index, std::string_view text) { put(index, ListItem(text), true); }
  // Removes up to `maximum` equal items, those nearest to one end, and gives their number.
  std::size_t remove(std::string_view text, End from, std::size_t maximum);

 private:
  using Count = std::uint16_t;

  template <class Visit>
  void walk(End from, std::size_t skip, std::size_t count, Visit& visit, TextBuffer& buffer) const {
    if (count == 0) return;
    if (value_.is_object()) return deque().walk(from, skip, count, visit, buffer);
    packed().walk(from, skip, count, visit);
  }
  ListDeque& deque() const { return value_.object<ListDeque>(); }
  ListRun packed() const {
    const std::string_view bytes = value_.bytes();
    if (bytes.empty()) return empty_run;
    return {bytes.substr(sizeof(Count)), load<Count>(bytes.data())};
  }

  void put(std::size_t index, const ListItem& item, bool replaces);
  bool put_packed_or_unpack(std::size_t index, const ListItem& item, bool replaces);
  void apply(const RunEdit& edit, std::size_t new_count);
  void store_packed(ListRun run);
  void pack_if_small() noexcept;

  Value& value_;
  RunLimit limit_;
};

}  // namespace aerie::store

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "store/types/json/member_index.h"
#include "store/types/json/node.h"
#include "store/types/json/sequence.h"

// Arrays and objects, whether packed or not. One that outgrows packing, or gets a link, becomes a tree:
//
//   array    link -> the sequence of its elements
//   object   link -> | link | link | -> the sequence of its names and values, and its member_index
namespace aerie::store::json {

// Hands out a container's slots in order.
class Slots {
 public:
  explicit Slots(Ref container, std::size_t first = 0);

  bool done() const { return position_ == count_; }
  // Of the slot that next() gives.
  std::size_t position() const { return position_; }
  Ref next() {
    if (run_.empty()) run_ = sequence::run_from(*tree_, position_);
    const Ref value(run_.data());
    run_.remove_prefix(value.size());
    ++position_;
    return value;
  }

 private:
  const Node* tree_ = nullptr;
  std::string_view run_;
  std::size_t position_;
  std::size_t count_;
};

inline Ref slot_at(Ref container, std::size_t slot) { return Slots(container, slot).next(); }
std::optional<Member> find_member(Ref object, std::string_view name);
// Members may be in any order, but 1 is not 1.0.
bool are_equal(Ref left, Ref right);

// An empty container that is already a tree.
Fragment make_tree(Kind kind);
// Of an element, or of a member's value.
void change_slot(Fragment& container, std::size_t slot, const Change& apply);
// An array that is a tree also takes a packed container's worth of values at once.
void insert_element(Fragment& array, std::size_t index, Fragment value);
void erase_elements(Fragment& array, std::size_t index, std::size_t count);
// The name must be new.
void add_member(Fragment& object, Fragment name, Fragment value);
// As in RedisJSON, the last member takes its place.
void remove_member(Fragment& object, std::size_t slot);
// RFC 7396.
void merge(Fragment& target, Ref patch);

}  // namespace aerie::store::json

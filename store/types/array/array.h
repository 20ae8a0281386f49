#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/keyspace/collection.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/array/tree.h"

// An array maps 64-bit indexes to strings, and has a cursor for ARINSERT and ARRING.
//
// Its elements are in a Tree (tree.h) of Branches and Leaves, and each value is a Cell. A FrozenArray
// (frozen.h) shares the tree's nodes. Beside those, shape.h measures a tree for ARINFO, doubles.h knows the
// texts that Redis keeps as doubles, and regex.h has ARGREP's regular expressions.
namespace aerie::store {

struct ArrayObject final : CollectionOf<ArrayObject, Type::array> {
  bool empty() const override { return elements.count() == 0; }
  std::string_view encoding() const override { return "sliced-array"; }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + elements.memory(); }
  bool dispose_some() override { return elements.dispose_some(); }
  std::uint64_t relocate_some(std::uint64_t position) override { return elements.relocate_some(position); }

  arrays::Tree elements;
  // Just past the last index that was inserted at, and so 0 if there is none. Past max_index it is used up.
  std::uint64_t cursor = 0;
};

class Array {
 public:
  static constexpr Type type = Type::array;

  Array(Value& value, const EncodingLimits& /*limits*/) : object_(value.object<ArrayObject>()) {}

  const arrays::Tree& elements() const { return object_.elements; }
  arrays::Tree& elements() { return object_.elements; }
  std::uint64_t cursor() const { return object_.cursor; }
  void seek(std::uint64_t cursor) { object_.cursor = cursor; }

  // At the cursor, which moves on. There must be indexes left for them.
  void insert(std::span<const std::string_view> texts);
  // The same, going round within the first `size` indexes. A ring that had another size is first laid out
  // anew.
  void insert_in_ring(std::uint64_t size, std::span<const std::string_view> texts);

 private:
  bool needs_new_ring(std::uint64_t size) const;
  arrays::Tree newest_elements(std::uint64_t max_count) const;

  ArrayObject& object_;
};

}  // namespace aerie::store

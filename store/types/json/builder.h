#pragma once

#include <bitset>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "store/types/json/node.h"

namespace aerie::store::json {

struct BuiltValue {
  Ref ref() const { return fragment.ref(); }

  Fragment fragment;
  // 0 for a scalar.
  std::size_t depth = 0;
};

// Makes a value of its parts, in the order of its text. No call but one for a long string takes long.
// A name that comes twice keeps its first place and its last value.
class Builder {
 public:
  void add_null();
  void add_boolean(bool value);
  void add_number(Number value);
  void add_string(std::string_view text);
  void add_name(std::string_view name);
  // Throws a Refusal beyond max_depth.
  void open(Kind kind);
  void close();

  BuiltValue finish();

 private:
  // The container's header is in the buffer, followed by the slots that have not gone to its tree.
  struct Open {
    Kind kind;
    std::size_t start;
    std::size_t buffered_slots = 0;
    // Empty while the container can be packed.
    Fragment tree;
    // Of the tree's next member.
    Fragment name;
    // By hash, so that most names need no search for a duplicate.
    std::bitset<256> seen_names;
  };

  std::string_view buffered(const Open& container) const;
  bool has_buffered_name(const Open& object, std::string_view name) const;
  void note_slot();
  void add_link(Fragment link);
  void flush(Open& container);
  static void add_to_tree(Open& container, Fragment slot);

  std::string buffer_;
  std::vector<Open> open_;
  BuiltValue result_;
};

}  // namespace aerie::store::json

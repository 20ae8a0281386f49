#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "store/types/json/node.h"

// Finds the members of a big object by name. It is a sequence like any other, so it is shared, freed and
// moved as the rest of the document is. Its values are sorted, and each is an integer of 8 bytes:
//
//   | the name's hash (high 32 bits) | the member's number (low 32 bits) |
namespace aerie::store::json {

struct Member {
  // That of the value. The name's is the one before.
  std::size_t slot;
  Ref value;
};

namespace member_index {

std::optional<Member> find(const Node& index, const Node& slots, std::string_view name);
void add(NodePtr& index, std::string_view name, std::size_t number);
void remove(NodePtr& index, std::string_view name, std::size_t number);

}  // namespace member_index
}  // namespace aerie::store::json

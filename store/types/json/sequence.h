#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "store/types/json/node.h"

namespace aerie::store::json {

// It may change the value in any way, and must leave exactly one.
using Change = std::function<void(Fragment&)>;

// A B-tree of values by position. Each link of a branch has the number of values under it as its length.
namespace sequence {

// Of packed values, at most two leaves' worth.
NodePtr make(std::string_view values);

// The value at this position, and those that follow it in its leaf.
std::string_view run_from(const Node& root, std::size_t position);

// At most a leaf's worth.
void insert(NodePtr& root, std::size_t position, Fragment values);
void erase(NodePtr& root, std::size_t position, std::size_t count);
void change(NodePtr& root, std::size_t position, const Change& apply);

}  // namespace sequence

inline Ref skip(Ref value, std::size_t count) {
  for (; count > 0; --count) value = value.next();
  return value;
}

}  // namespace aerie::store::json

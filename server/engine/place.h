#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace aerie {

// A database's number and a key. With PlaceOrder, a map of them can be searched by a view.
using Place = std::pair<int, std::string>;
struct PlaceOrder {
  using is_transparent = void;
  using View = std::pair<int, std::string_view>;
  bool operator()(const View& a, const View& b) const { return a < b; }
};

}  // namespace aerie

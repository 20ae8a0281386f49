#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace aerie {

// A database's number and a key. With DbKeyOrder, a map of them can be searched by a view.
using DbKey = std::pair<int, std::string>;
struct DbKeyOrder {
  using is_transparent = void;
  using View = std::pair<int, std::string_view>;
  bool operator()(const View& a, const View& b) const { return a < b; }
};

// Stands in for std::ranges::subrange, which Debian 12's clang cannot compile.
template <class Iterator>
struct DbKeyRange {
  Iterator first;
  Iterator last;

  Iterator begin() const { return first; }
  Iterator end() const { return last; }
};

// The part of such a map that is in one database, or with none all of it.
template <class Map>
DbKeyRange<typename Map::iterator> keys_in_db(Map& map, std::optional<int> db) {
  if (!db) return {map.begin(), map.end()};
  return {map.lower_bound(DbKeyOrder::View(*db, "")), map.lower_bound(DbKeyOrder::View(*db + 1, ""))};
}

}  // namespace aerie

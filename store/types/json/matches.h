#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "store/types/json/encoding.h"
#include "store/types/json/limits.h"
#include "store/types/json/path.h"
#include "store/types/json/small_vector.h"

namespace aerie::store::json {

// The slots that lead from the root to a value. Unlike a Ref, it outlasts changes to other values that are no
// less deep.
using Location = std::span<const std::uint32_t>;

struct Match {
  Ref value;
  std::uint32_t location_start;
  std::uint32_t depth;
};

// The values that a path selects, in RedisJSON's order. The same one may come more than once.
class Matches {
 public:
  enum class Purpose : bool { read, write };

  // Throws a Refusal at a limit.
  Matches(Ref root, Steps steps, Budget& budget, Purpose purpose = Purpose::read);

  std::size_t size() const { return matches_.size(); }
  bool empty() const { return matches_.empty(); }
  const Match* begin() const { return matches_.begin(); }
  const Match* end() const { return matches_.end(); }
  const Match& operator[](std::size_t index) const { return matches_[index]; }

  // These are for Purpose::write.
  Location location_of(const Match& match) const {
    return locations_.view().subspan(match.location_start, match.depth);
  }
  // Drops repeats, and those that lie within another. The rest are put last first, which is an order in which
  // they can be removed.
  void keep_outermost();
  // Puts them in an order in which they can be changed, and leaves those of one depth in theirs.
  void put_inner_first();

 private:
  class Search;
  class Filter;

  Matches() = default;

  SmallVector<Match, 4> matches_;
  SmallVector<std::uint32_t, 8> locations_;
};

}  // namespace aerie::store::json

#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "store/types/array/tree.h"
#include "tests/support/random.h"

// A plain model of an array, and random changes to both.
namespace aerie::store::arrays {

using Model = std::map<Index, std::string>;
using Listing = std::vector<std::pair<Index, std::string>>;

inline Listing listing_of(const Model& model) { return {model.begin(), model.end()}; }

inline Listing listing_of(const Tree& tree, Index from = 0, Index to = max_index) {
  Listing listing;
  TextBuffer buffer;
  tree.walk(from, to, [&](Index index, Cell cell) {
    listing.emplace_back(index, cell.text(buffer));
    return true;
  });
  return listing;
}

inline std::string random_text(test::Random& random) {
  const auto number = [&] { return static_cast<std::int64_t>(random.next()) >> random.below(64); };
  switch (random.below(8)) {
    case 0: return std::to_string(number());
    case 1: return std::to_string(number()) + "." + std::to_string(random.below(1000));
    case 2: return random.bytes(random.below(9));
    case 3: return random.bytes(random.one_in(20) ? 120 + random.below(16) : 12);
    default: return std::to_string(random.below(30));
  }
}

// Changes a tree and its model alike, at `spread` times the numbers below `positions`.
struct Changer {
  Index random_index() { return random.below(positions) * spread; }

  void set(Index index) {
    const std::string text = random_text(random);
    EXPECT_EQ(tree.set(index, text), model.insert_or_assign(index, text).second);
  }
  void erase(Index low, Index high) {
    const std::size_t before = model.size();
    model.erase(model.lower_bound(low), model.upper_bound(high));
    EXPECT_EQ(tree.erase(low, high), before - model.size());
  }
  void fill() {
    for (Index position = 0; position < positions; ++position) set(position * spread);
  }

  void change() {
    const Index index = random_index();
    const auto further = [&](std::size_t count) {
      return index + std::min(count * spread, max_index - index);
    };
    if (random.one_in(300)) return erase(index, further(random.below(positions / 4)));
    if (random.one_in(30)) return erase(index, further(random.below(40)));
    if (random.one_in(100))
      return set(random.one_in(4) ? max_index : random.next() >> (1 + random.below(63)));
    if (random.one_in(3)) return erase(index, index);
    if (!random.one_in(80)) return set(index);
    const bool is_downwards = random.one_in(2);
    for (std::size_t step = 0; step < 400; ++step) set(further(is_downwards ? 400 - step : step));
  }

  Tree& tree;
  std::size_t positions;
  Index spread;
  test::Random random;
  Model model = {};
};

}  // namespace aerie::store::arrays

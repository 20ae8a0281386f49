#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_set>

#include "base/random.h"
#include "store/table/table.h"

namespace aerie::store {

// A request for random items, by the rule of SRANDMEMBER: a positive count asks for different items, as far
// as there are any, and a negative one for exactly that many independent picks.
//
// Every choice of items is equally likely. A draw ends early if `visit` returns false, and its memory
// never exceeds the collection's size.
class Sample {
 public:
  explicit Sample(std::int64_t count)
      : count_(count < 0 ? 0 - static_cast<std::uint64_t>(count) : static_cast<std::uint64_t>(count)),
        may_repeat_(count < 0) {}

  // How many items it takes from a collection of this size.
  std::size_t taken_from(std::size_t size) const {
    return may_repeat_ && size > 0 ? count_ : std::min(count_, size);
  }

  // Calls visit(index) with indexes below `size`.
  template <class Visit>
  void draw(std::size_t size, Random& random, Visit visit) const {
    std::size_t wanted = taken_from(size);
    if (may_repeat_ || wanted == 1) {
      while (wanted-- > 0 && visit(random.below(size))) continue;
      return;
    }
    for (std::size_t index = 0; wanted > 0; ++index) {
      if (selects(wanted, size - index, random) && !visit(index)) return;
    }
  }

  // Calls visit(node).
  template <class Node, class Visit>
  void draw(const Table<Node>& table, Random& random, Visit visit) const {
    draw_among(
        table, table.size(), random, [](const Node&) { return true; }, visit);
  }
  // The same, from only the `size` nodes that `counts` accepts.
  template <class Node, class Counts, class Visit>
  void draw_among(const Table<Node>& table, std::size_t size, Random& random, Counts counts,
                  Visit visit) const {
    const auto pick = [&] {
      const Node* node = table.random(random);
      while (!counts(*node)) node = table.random(random);
      return node;
    };
    std::size_t wanted = taken_from(size);
    if (may_repeat_ || wanted == 1) {
      while (wanted-- > 0 && visit(*pick())) continue;
    } else if (wanted > size / walk_ratio) {
      table.for_each([&](const Node& node) {
        if (counts(node) && selects(wanted, size--, random) && !visit(node)) wanted = 0;
      });
    } else {
      std::unordered_set<const Node*> taken;
      while (taken.size() < wanted) {
        const Node* node = pick();
        if (taken.insert(node).second && !visit(*node)) return;
      }
    }
  }

 private:
  // Passing this many nodes costs about as much as one pick that has to be remembered.
  static constexpr std::size_t walk_ratio = 16;

  // Selection sampling: takes the next of `left` items with the odds that make every subset equally likely.
  static bool selects(std::size_t& wanted, std::size_t left, Random& random) {
    if (random.below(left) >= wanted) return false;
    --wanted;
    return true;
  }

  std::size_t count_;
  bool may_repeat_;
};

}  // namespace aerie::store

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>

#include "store/types/zset/member.h"

// The nodes of a ScoreTree. Each is a few columns with a row per member or child:
//
//   Leaf, 512 bytes:    | size | 36 scores | 36 members |
//   Branch, 1 KB:       | size | 42 scores | 42 members | 42 counts | 42 children |
//
// A branch's row holds the first score and member below its child, and how many members lie there. Scores
// past `size` are infinity, so that a search need not look at `size`.
namespace aerie::store::score_tree {

// A pointer in 6 bytes.
template <class Target>
class Link {
 public:
  Target* get() const {
    const std::uintptr_t high = parts_[2];
    return reinterpret_cast<Target*>(load<std::uint32_t>(parts_.data()) | high << 32);
  }
  void set(const Target* target) {
    const auto address = reinterpret_cast<std::uintptr_t>(target);
    std::memcpy(parts_.data(), &address, sizeof parts_);
  }

 private:
  std::array<std::uint16_t, 3> parts_;
};

struct Node {
  unsigned size = 0;
};

template <unsigned Capacity>
struct Keys : Node {
  static constexpr unsigned capacity = Capacity;
  static constexpr double unused = std::numeric_limits<double>::infinity();

  Keys() { scores.fill(unused); }

  // How many scores are less. Two rounds of independent comparisons: no branch to mispredict, and the cache
  // misses of each round overlap.
  unsigned below(double score) const {
    constexpr unsigned stride = 6;
    static_assert(capacity % stride == 0);
    unsigned groups = 0;
#pragma GCC unroll 8
    for (unsigned last = stride - 1; last < capacity - 1; last += stride) groups += scores[last] < score;
    unsigned count = groups * stride;
    const double* group = scores.data() + count;
#pragma GCC unroll 8
    for (unsigned i = 0; i < stride; ++i) count += group[i] < score;
    return count;
  }

  // The first row from `low` on that is_before(row) denies.
  template <class IsBefore>
  unsigned partition(unsigned low, unsigned high, IsBefore is_before) const {
    while (low < high) {
      const unsigned middle = (low + high) / 2;
      if (is_before(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // How many rows are not after this one. Only members with the same score are read.
  unsigned up_to(double score, const MemberNode* member) const {
    const unsigned first = below(score);
    unsigned end = first;
    while (end < size && scores[end] == score) ++end;
    return partition(first, end, [&](unsigned row) {
      const MemberNode* other = members[row].get();
      return other == member || other->key() < member->key();
    });
  }

  std::array<double, capacity> scores;
  std::array<Link<MemberNode>, capacity> members;
};

struct Leaf : Keys<36> {
  std::uint32_t total() const { return size; }
  template <class Act>
  void for_each_column(Leaf& other, Act act) {
    act(scores.data(), other.scores.data());
    act(members.data(), other.members.data());
  }
};

struct Branch : Keys<42> {
  std::uint32_t count_before(unsigned row) const {
    return std::accumulate(counts.begin(), counts.begin() + row, std::uint32_t{0});
  }
  std::uint32_t total() const { return count_before(size); }
  template <class Child>
  Child& child(unsigned row) const {
    return static_cast<Child&>(*children[row].get());
  }
  template <class Child>
  void copy_first_key(unsigned row) {
    scores[row] = child<Child>(row).scores[0];
    members[row] = child<Child>(row).members[0];
  }
  template <class Act>
  void for_each_column(Branch& other, Act act) {
    act(scores.data(), other.scores.data());
    act(members.data(), other.members.data());
    act(counts.data(), other.counts.data());
    act(children.data(), other.children.data());
  }

  std::array<std::uint32_t, capacity> counts;
  std::array<Link<Node>, capacity> children;
};

static_assert(sizeof(Leaf) == 512 && sizeof(Branch) <= 1024);

// Leaves the new rows for the caller to fill.
template <class Kind>
void open_rows(Kind& node, unsigned at, unsigned count) {
  node.for_each_column(node, [&](auto* column, auto*) {
    std::copy_backward(column + at, column + node.size, column + node.size + count);
  });
  node.size += count;
}

template <class Kind>
void close_rows(Kind& node, unsigned at, unsigned count) {
  node.for_each_column(
      node, [&](auto* column, auto*) { std::copy(column + at + count, column + node.size, column + at); });
  node.size -= count;
  std::fill_n(node.scores.begin() + node.size, count, Kind::unused);
}

template <class Kind>
void move_rows(Kind& source, unsigned from, unsigned count, Kind& target, unsigned to) {
  if (count == 0) return;
  open_rows(target, to, count);
  source.for_each_column(target,
                         [&](auto* old, auto* column) { std::copy_n(old + from, count, column + to); });
  close_rows(source, from, count);
}

// Moves rows between the children at `row` and `row + 1`, until the first has `left_size` of them.
template <class Kind>
void share_rows(Branch& parent, unsigned row, unsigned left_size) {
  auto& left = parent.child<Kind>(row);
  auto& right = parent.child<Kind>(row + 1);
  if (left.size > left_size) {
    move_rows(left, left_size, left.size - left_size, right, 0);
  } else {
    move_rows(right, 0, left_size - left.size, left, left.size);
  }
  parent.counts[row] = left.total();
  parent.counts[row + 1] = right.total();
  parent.copy_first_key<Kind>(row);
  parent.copy_first_key<Kind>(row + 1);
}

}  // namespace aerie::store::score_tree

#include "store/types/zset/score_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "store/types/zset/score_tree_nodes.h"

namespace aerie::store {
namespace score_tree {

// The way from the root to a row of a leaf, or to the leaf's end.
struct Path {
  struct Step {
    Branch* branch;
    unsigned row;
  };

  std::span<Step> branches() { return {steps.data(), height}; }

  std::size_t rank() {
    std::size_t before = row;
    for (const Step& step : branches()) before += step.branch->count_before(step.row);
    return before;
  }

  // Goes to the neighbouring leaf, if there is one, without reading it. `row` is left for the caller to set.
  bool turn_leaf(bool backwards) {
    unsigned depth = height;
    const auto is_at_edge = [&](const Step& step) {
      return step.row == (backwards ? 0 : step.branch->size - 1);
    };
    while (depth > 0 && is_at_edge(steps[depth - 1])) --depth;
    if (depth == 0) return false;
    if (backwards) {
      --steps[depth - 1].row;
    } else {
      ++steps[depth - 1].row;
    }
    for (; depth < height; ++depth) {
      auto& branch = steps[depth - 1].branch->child<Branch>(steps[depth - 1].row);
      steps[depth] = {&branch, backwards ? branch.size - 1 : 0};
    }
    leaf = &steps[height - 1].branch->child<Leaf>(steps[height - 1].row);
    return true;
  }

  // After the leaf's first row has changed.
  void copy_first_key_upwards() {
    for (unsigned depth = height; depth-- > 0;) {
      const auto [branch, at] = steps[depth];
      branch->scores[at] = leaf->scores[0];
      branch->members[at] = leaf->members[0];
      if (at != 0) return;
    }
  }

  // Nodes are at least a third full, so ScoreTree::max_size members need no more levels.
  std::array<Step, 8> steps;
  unsigned height;
  Leaf* leaf;
  unsigned row;
};

}  // namespace score_tree

using score_tree::Branch;
using score_tree::Leaf;
using score_tree::Node;

namespace {

template <class Kind>
bool is_sparse(const Kind& node) {
  return node.size < Kind::capacity / 3;
}

// A leaf's size is known without a cache miss.
template <class Kind>
unsigned size_of_child(const Branch& parent, unsigned row) {
  return std::is_same_v<Kind, Leaf> ? parent.counts[row] : parent.child<Kind>(row).size;
}

void prefetch_whole(const Leaf* leaf) {
#pragma GCC unroll 8
  for (std::size_t at = 0; at < sizeof(Leaf); at += cache_line) {
    prefetch_line(leaf, at);
  }
}

}  // namespace

ScoreTree::ScoreTree(ScoreTree&& other) noexcept
    : root_(std::exchange(other.root_, nullptr)),
      memory_(std::exchange(other.memory_, 0)),
      size_(std::exchange(other.size_, 0)),
      height_(std::exchange(other.height_, 0)) {}

ScoreTree::~ScoreTree() {
  while (dispose_some()) {
  }
}

template <class Kind>
Kind* ScoreTree::make_node() {
  auto* node = new (heap::allocate(sizeof(Kind))) Kind;
  memory_ += heap::rounded(sizeof(Kind));
  return node;
}

template <class Kind>
void ScoreTree::free_node(Kind* node) noexcept {
  memory_ -= heap::rounded(sizeof(Kind));
  heap::release(node, sizeof(Kind));
}

// count_in(branch) says how many of its rows are not past the goal. The leaf is not read.
template <class CountIn>
void ScoreTree::descend(Path& path, CountIn count_in) const {
  Node* node = root_;
  path.height = height_;
  for (Path::Step& step : path.branches()) {
    auto* branch = static_cast<Branch*>(node);
    step = {branch, std::max(count_in(*branch), 1U) - 1};
    node = branch->children[step.row].get();
  }
  path.leaf = static_cast<Leaf*>(node);
}

void ScoreTree::find(Path& path, double score) const {
  descend(path, [score](const Branch& branch) { return branch.below(score); });
}

void ScoreTree::find(Path& path, double score, const MemberNode* member) const {
  descend(path, [&](const Branch& branch) { return branch.up_to(score, member); });
  path.row = path.leaf->below(score);
  while (path.leaf->members[path.row].get() != member) ++path.row;
}

void ScoreTree::seek(Path& path, std::size_t rank) const {
  descend(path, [&](const Branch& branch) {
    unsigned row = 0;
    while (rank >= branch.counts[row]) rank -= branch.counts[row++];
    return row + 1;
  });
  path.row = static_cast<unsigned>(rank);
}

std::size_t ScoreTree::rank(double score, const MemberNode* member) const {
  Path path;
  find(path, score, member);
  return path.rank();
}

std::size_t ScoreTree::count_before(ScoreCut cut) const {
  if (size_ == 0 || (cut.is_after && cut.score == Leaf::unused)) return size_;
  const double score = cut.is_after ? std::nextafter(cut.score, Leaf::unused) : cut.score;
  Path path;
  find(path, score);
  path.row = path.leaf->below(score);
  return path.rank();
}

template <class IsBefore>
std::size_t ScoreTree::count_while(IsBefore is_before) const {
  if (size_ == 0) return 0;
  const auto count_in = [&](const auto& node) {
    return node.partition(
        0, node.size, [&](unsigned row) { return is_before(node.scores[row], *node.members[row].get()); });
  };
  Path path;
  descend(path, count_in);
  path.row = count_in(*path.leaf);
  return path.rank();
}

std::size_t ScoreTree::count_before(const LexCut& cut) const {
  if (!cut.member) return cut.is_after ? size_ : 0;
  return count_while([&](double /*score*/, const MemberNode& member) { return cut.follows({member.key()}); });
}

std::size_t ScoreTree::count_before(const Scored& item) const {
  return count_while([&](double score, const MemberNode& member) {
    return score == item.score ? member.key() < item.member : score < item.score;
  });
}

void ScoreTree::read(std::size_t first, std::span<MemberNode*> members) const {
  if (members.empty()) return;
  Path path;
  seek(path, first);
  for (MemberNode*& member : members) {
    if (path.row == path.leaf->size) {
      path.turn_leaf(false);
      path.row = 0;
    }
    member = path.leaf->members[path.row++].get();
    MemberNode::prefetch(member);
  }
}

void ScoreTree::insert(double score, MemberNode* member) {
  if (size_ == max_size) throw std::length_error("too many members in one sorted set");
  if (!root_) root_ = make_node<Leaf>();
  Path path;
  while (true) {
    descend(path, [&](const Branch& branch) { return branch.up_to(score, member); });
    if (path.leaf->size < Leaf::capacity) break;
    make_room<Leaf>(path, height_);
  }
  Leaf& leaf = *path.leaf;
  const unsigned row = leaf.up_to(score, member);
  open_rows(leaf, row, 1);
  leaf.scores[row] = score;
  leaf.members[row].set(member);
  if (row == 0) path.copy_first_key_upwards();
  for (const Path::Step& step : path.branches()) ++step.branch->counts[step.row];
  ++size_;
}

// One step toward room in the full node at `depth`, after which the tree is whole and the path is stale.
template <class Kind>
void ScoreTree::make_room(Path& path, unsigned depth) {
  if (depth == 0) {
    auto* root = make_node<Branch>();
    root->size = 1;
    root->counts[0] = size_;
    root->children[0].set(std::exchange(root_, root));
    root->template copy_first_key<Kind>(0);
    ++height_;
    return;
  }
  const auto [parent, row] = path.steps[depth - 1];
  // Filling a neighbour before splitting keeps nodes about 85% full rather than 69%.
  for (const unsigned other : {row - 1, row + 1}) {
    if (other >= parent->size) continue;
    const unsigned size = size_of_child<Kind>(*parent, other);
    if (size + 4 <= Kind::capacity)
      return share_rows<Kind>(*parent, std::min(row, other), (size + Kind::capacity) / 2);
  }
  if (parent->size == Branch::capacity) return make_room<Branch>(path, depth - 1);
  const Kind* right = make_node<Kind>();
  open_rows(*parent, row + 1, 1);
  parent->children[row + 1].set(right);
  share_rows<Kind>(*parent, row, Kind::capacity / 2);
}

void ScoreTree::erase(double score, const MemberNode* member) noexcept {
  Path path;
  find(path, score, member);
  erase_rows(path, 1);
}

void ScoreTree::erase(Ranks ranks) noexcept {
  while (ranks.count > 0) {
    Path path;
    seek(path, ranks.first);
    const auto count = static_cast<unsigned>(std::min<std::size_t>(ranks.count, path.leaf->size - path.row));
    erase_rows(path, count);
    ranks.count -= count;
  }
}

void ScoreTree::erase_rows(Path& path, unsigned count) noexcept {
  close_rows(*path.leaf, path.row, count);
  for (const Path::Step& step : path.branches()) step.branch->counts[step.row] -= count;
  size_ -= count;
  if (size_ == 0) {
    while (dispose_some()) {
    }
  } else if (is_sparse(*path.leaf)) {
    refill<Leaf>(path, height_);
  } else if (path.row == 0) {
    path.copy_first_key_upwards();
  }
}

// Mends the node at `depth`, which may be sparse or have lost its first row, and then those above it.
template <class Kind>
void ScoreTree::refill(Path& path, unsigned depth) noexcept {
  if (depth == 0) {
    while (height_ > 0 && root_->size == 1) {
      auto* old = static_cast<Branch*>(root_);
      root_ = old->children[0].get();
      --height_;
      free_node(old);
    }
    return;
  }
  const auto [parent, row] = path.steps[depth - 1];
  // A new root whose split ran out of memory has one child.
  if (parent->size > 1 && is_sparse(parent->template child<Kind>(row))) {
    const unsigned left = row == 0 ? 0 : row - 1;
    const unsigned both = size_of_child<Kind>(*parent, left) + size_of_child<Kind>(*parent, left + 1);
    share_rows<Kind>(*parent, left, both <= Kind::capacity ? both : both / 2);
    if (both <= Kind::capacity) {
      free_node(&parent->template child<Kind>(left + 1));
      close_rows(*parent, left + 1, 1);
    }
  } else {
    parent->template copy_first_key<Kind>(row);
  }
  refill<Branch>(path, depth - 1);
}

void ScoreTree::prefetch_branch(double score) const {
  // The branches of a lower tree stay in the cache.
  if (height_ < 3) return;
  const auto* branch = static_cast<const Branch*>(root_);
  for (unsigned depth = 1; depth < height_; ++depth)
    branch = &branch->child<Branch>(std::max(branch->below(score), 1U) - 1);
  prefetch(branch->scores.data(), sizeof branch->scores);
  prefetch(branch->counts.data(), sizeof branch->counts + sizeof branch->children);
}

void ScoreTree::prefetch_leaf(double score) const {
  if (size_ == 0) return;
  Path path;
  find(path, score);
  prefetch_whole(path.leaf);
}

void ScoreTree::prefetch_ties(double score) const {
  if (size_ == 0) return;
  constexpr unsigned maximum = 4;
  Path path;
  find(path, score);
  const Leaf& leaf = *path.leaf;
  const unsigned first = leaf.below(score);
  for (unsigned row = first; row < std::min(leaf.size, first + maximum) && leaf.scores[row] == score; ++row) {
    MemberNode::prefetch(leaf.members[row].get());
  }
}

bool ScoreTree::prefetch_run(double score, std::size_t count, bool descending, bool is_repeat) const {
  if (size_ == 0) return false;
  Path path;
  find(path, score);
  const auto take = [&](unsigned from, bool asks) {
    const auto taken = std::min<std::size_t>(count, descending ? from : path.leaf->size - from);
    for (std::size_t i = 0; asks && i < taken; ++i) {
      MemberNode::prefetch(path.leaf->members[descending ? from - 1 - i : from + i].get());
    }
    count -= taken;
  };
  take(path.leaf->below(score), !is_repeat);
  if (count == 0 || !path.turn_leaf(descending)) return false;
  if (is_repeat) {
    take(descending ? path.leaf->size : 0, true);
  } else {
    prefetch_whole(path.leaf);
  }
  return !is_repeat;
}

MemberNode* ScoreTree::relocate_member(double score, MemberNode* member) {
  Path path;
  find(path, score, member);
  member = static_cast<MemberNode*>(heap::relocate(member, member->size()));
  path.leaf->members[path.row].set(member);
  if (path.row == 0) path.copy_first_key_upwards();
  return member;
}

std::size_t ScoreTree::relocate_nodes(std::size_t rank) {
  if (rank >= size_) return 0;
  const auto relocated = [&](Node* node, unsigned depth) {
    return static_cast<Node*>(heap::relocate(node, depth == height_ ? sizeof(Leaf) : sizeof(Branch)));
  };
  Path path;
  seek(path, rank);
  Node* node = root_ = relocated(root_, 0);
  for (unsigned depth = 0; depth < height_; ++depth) {
    auto& link = static_cast<Branch*>(node)->children[path.steps[depth].row];
    node = relocated(link.get(), depth + 1);
    link.set(node);
  }
  const std::size_t next = rank - path.row + node->size;
  return next < size_ ? next : 0;
}

bool ScoreTree::dispose_some() noexcept {
  constexpr int branches_per_step = 4;
  for (int step = 0; root_ && step < branches_per_step; ++step) {
    if (!dispose_last(root_, height_)) continue;
    root_ = nullptr;
    size_ = height_ = 0;
  }
  return root_ != nullptr;
}

// Frees the leaves of the last lowest branch, and says whether `node` went with them.
bool ScoreTree::dispose_last(Node* node, unsigned height) noexcept {
  if (height == 0) {
    free_node(static_cast<Leaf*>(node));
    return true;
  }
  auto* branch = static_cast<Branch*>(node);
  do {
    if (dispose_last(branch->children[branch->size - 1].get(), height - 1)) --branch->size;
  } while (height == 1 && branch->size > 0);
  if (branch->size > 0) return false;
  free_node(branch);
  return true;
}

}  // namespace aerie::store

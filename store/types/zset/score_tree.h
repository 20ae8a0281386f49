#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "store/types/zset/items.h"

namespace aerie::store {

class MemberNode;
namespace score_tree {
struct Node;
struct Path;
}  // namespace score_tree

// The order of a large sorted set: a B+tree whose branches count the members below them, so that ranks take
// logarithmic time. It keeps scores inline, and points to members that it does not own and reads only to
// break ties. A member may be in it under two scores at once.
class ScoreTree {
 public:
  static constexpr std::size_t max_size = std::numeric_limits<std::uint32_t>::max();

  ScoreTree() = default;
  ScoreTree(ScoreTree&& other) noexcept;
  ~ScoreTree();

  std::size_t size() const { return size_; }
  std::size_t memory() const { return memory_; }

  // If it throws, the tree holds what it held.
  void insert(double score, MemberNode* member);
  // For these three the member is in the tree with that score.
  void erase(double score, const MemberNode* member) noexcept;
  std::size_t rank(double score, const MemberNode* member) const;
  // Passes the member through heap::relocate(), and gives its new place.
  MemberNode* relocate_member(double score, MemberNode* member);

  std::size_t count_before(ScoreCut cut) const;
  std::size_t count_before(const LexCut& cut) const;
  // The item need not be in the tree.
  std::size_t count_before(const Scored& item) const;
  // The ranks must exist. Reading also asks for the members' memory.
  void read(std::size_t first, std::span<MemberNode*> members) const;
  void erase(Ranks ranks) noexcept;

  // Three hints, to be given in this order and some time apart: for the branch above the leaf where a score
  // belongs, for that leaf, and for the members there that have the score.
  void prefetch_branch(double score) const;
  void prefetch_leaf(double score) const;
  void prefetch_ties(double score) const;
  // In place of the third: for up to `count` members that start at the score, or end before it. True if some
  // lie in the next leaf, which `is_repeat` then goes on to.
  bool prefetch_run(double score, std::size_t count, bool descending, bool is_repeat) const;

  // Relocates the nodes above the leaf at `rank`. Gives the next leaf's rank, or 0 after the last.
  std::size_t relocate_nodes(std::size_t rank);
  // As Disposable::dispose_some().
  bool dispose_some() noexcept;

 private:
  using Path = score_tree::Path;

  template <class CountIn>
  void descend(Path& path, CountIn count_in) const;
  template <class IsBefore>
  std::size_t count_while(IsBefore is_before) const;
  void find(Path& path, double score) const;
  void find(Path& path, double score, const MemberNode* member) const;
  void seek(Path& path, std::size_t rank) const;

  template <class Kind>
  Kind* make_node();
  template <class Kind>
  void free_node(Kind* node) noexcept;
  template <class Kind>
  void make_room(Path& path, unsigned depth);
  template <class Kind>
  void refill(Path& path, unsigned depth) noexcept;
  void erase_rows(Path& path, unsigned count) noexcept;
  bool dispose_last(score_tree::Node* node, unsigned height) noexcept;

  // Null while the tree is empty.
  score_tree::Node* root_ = nullptr;
  std::size_t memory_ = 0;
  std::uint32_t size_ = 0;
  // How many levels of branches there are.
  unsigned height_ = 0;
};

}  // namespace aerie::store

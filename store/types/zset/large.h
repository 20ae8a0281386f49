#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "store/keyspace/collection.h"
#include "store/table/table.h"
#include "store/types/zset/items.h"
#include "store/types/zset/member.h"
#include "store/types/zset/score_tree.h"

namespace aerie::store {

class FrozenSortedSet;

// A sorted set beyond the packed limits: members that a table finds by name and a tree by score or rank.
// SortedSet describes the operations.
class LargeSortedSet final : public CollectionOf<LargeSortedSet, Type::zset> {
 public:
  LargeSortedSet() = default;
  LargeSortedSet(const LargeSortedSet& other);
  LargeSortedSet(LargeSortedSet&& other) noexcept;
  ~LargeSortedSet() override;

  const Table<MemberNode>& table() const { return table_; }
  const ScoreTree& tree() const { return tree_; }

  std::size_t size() const { return tree_.size(); }
  std::optional<double> score(std::string_view member) const;
  std::optional<Ranked> rank(std::string_view member) const;
  template <class Cut>
  std::size_t count_before(const Cut& cut) const {
    return tree_.count_before(cut);
  }
  void read(std::size_t first, std::span<Scored> items) const;

  ScoreResult update(std::string_view member, double score, ScoreRules rules);
  bool erase(std::string_view member);
  void erase(Ranks ranks);

  bool empty() const override { return size() == 0; }
  std::string_view encoding() const override { return "skiplist"; }
  std::size_t memory() const override;
  std::uint64_t relocate_some(std::uint64_t cursor) override;
  bool dispose_some() override;

 private:
  friend class FrozenSortedSet;

  template <class Visit>
  void for_each_batch(Ranks ranks, Visit visit) const;
  void add(std::string_view member, double score, std::uint64_t hash);
  void remove_from_table(MemberNode* node, std::uint64_t hash) noexcept;
  void free_member(MemberNode* node) noexcept;

  Table<MemberNode> table_;
  ScoreTree tree_;
  std::size_t member_memory_ = 0;
  FrozenSortedSet* view_ = nullptr;
};

}  // namespace aerie::store

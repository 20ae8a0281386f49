#include "store/types/zset/large.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "store/types/zset/frozen.h"

namespace aerie::store {
namespace {

// How many members' cache misses are made to overlap.
constexpr std::size_t batch_size = 64;

}  // namespace

template <class Visit>
void LargeSortedSet::for_each_batch(Ranks ranks, Visit visit) const {
  std::array<MemberNode*, batch_size> buffer;
  for (std::size_t done = 0; done < ranks.count; done += batch_size) {
    const std::span batch(buffer.data(), std::min(batch_size, ranks.count - done));
    tree_.read(ranks.first + done, batch);
    visit(batch);
  }
}

LargeSortedSet::LargeSortedSet(const LargeSortedSet& other) : LargeSortedSet() {
  for (std::optional<Cursor> cursor = 0; cursor;) cursor = table_.make_room(*cursor, other.size());
  other.for_each_batch({0, other.size()}, [&](std::span<MemberNode*> batch) {
    for (const MemberNode* node : batch) add(node->key(), node->score(), table_.hash(node->key()));
  });
}

LargeSortedSet::LargeSortedSet(LargeSortedSet&& other) noexcept
    : table_(std::move(other.table_)),
      tree_(std::move(other.tree_)),
      member_memory_(std::exchange(other.member_memory_, 0)) {}

LargeSortedSet::~LargeSortedSet() {
  while (dispose_some()) {
  }
}

std::optional<double> LargeSortedSet::score(std::string_view member) const {
  const MemberNode* node = table_.find(member);
  return node ? std::optional(node->score()) : std::nullopt;
}

std::optional<Ranked> LargeSortedSet::rank(std::string_view member) const {
  const MemberNode* node = table_.find(member);
  if (!node) return std::nullopt;
  return Ranked{tree_.rank(node->score(), node), node->score()};
}

void LargeSortedSet::read(std::size_t first, std::span<Scored> items) const {
  Scored* item = items.data();
  for_each_batch({first, items.size()}, [&](std::span<MemberNode*> batch) {
    for (const MemberNode* node : batch) *item++ = {node->key(), node->score()};
  });
}

ScoreResult LargeSortedSet::update(std::string_view member, double score, ScoreRules rules) {
  const std::uint64_t hash = table_.hash(member);
  MemberNode* node = table_.find(member, hash);
  const ScoreResult result = rules.judge(node ? std::optional(node->score()) : std::nullopt, score);
  if (result.outcome == ScoreOutcome::added) {
    add(member, result.score, hash);
  } else if (result.outcome == ScoreOutcome::moved) {
    // Inserting may fail, so it comes first.
    tree_.insert(result.score, node);
    tree_.erase(node->score(), node);
    if (view_) view_->before_new_score(*node, hash);
    node->set_score(result.score);
    if (view_) view_->note_insertion(*node, hash);
  }
  return result;
}

void LargeSortedSet::add(std::string_view member, double score, std::uint64_t hash) {
  std::unique_ptr<MemberNode, MemberNode::Free> node(MemberNode::make(member, score));
  table_.insert(node.get(), hash);
  try {
    tree_.insert(score, node.get());
  } catch (...) {
    table_.erase(node.get(), hash);
    throw;
  }
  if (view_) view_->note_insertion(*node, hash);
  member_memory_ += heap::rounded(node.release()->size());
}

bool LargeSortedSet::erase(std::string_view member) {
  const std::uint64_t hash = table_.hash(member);
  MemberNode* node = table_.find(member, hash);
  if (!node) return false;
  tree_.erase(node->score(), node);
  remove_from_table(node, hash);
  return true;
}

void LargeSortedSet::erase(Ranks ranks) {
  for_each_batch(ranks, [&](std::span<MemberNode*> batch) {
    std::array<std::uint64_t, batch_size> hashes;
    for (std::size_t i = 0; i < batch.size(); ++i)
      table_.prefetch_bucket(hashes[i] = table_.hash(batch[i]->key()));
    for (std::size_t i = 0; i < batch.size(); ++i) remove_from_table(batch[i], hashes[i]);
  });
  // Going by rank, the tree reads no member.
  tree_.erase(ranks);
}

void LargeSortedSet::remove_from_table(MemberNode* node, std::uint64_t hash) noexcept {
  table_.erase(node, hash);
  if (view_ && view_->take(node, hash)) {
    member_memory_ -= heap::rounded(node->size());
  } else {
    free_member(node);
  }
}

void LargeSortedSet::free_member(MemberNode* node) noexcept {
  member_memory_ -= heap::rounded(node->size());
  MemberNode::Free()(node);
}

std::size_t LargeSortedSet::memory() const {
  return heap::rounded(sizeof *this) + table_.memory() + tree_.memory() + member_memory_;
}

// The cursor walks the table, and then, counting from the table's limit, the tree's ranks.
std::uint64_t LargeSortedSet::relocate_some(std::uint64_t cursor) {
  constexpr std::uint64_t tree_start = Directory::cursor_limit;
  constexpr int buckets_per_step = 8;
  constexpr int leaves_per_step = 32;
  if (cursor >= tree_start) {
    std::size_t rank = cursor - tree_start;
    for (int step = 0; step < leaves_per_step; ++step) {
      rank = tree_.relocate_nodes(rank);
      if (rank == 0) return 0;
    }
    return tree_start + rank;
  }
  for (int step = 0; step < buckets_per_step; ++step) {
    cursor = table_.relocate(cursor, [&](MemberNode* node) {
      return heap::should_move(node, node->size()) ? tree_.relocate_member(node->score(), node) : node;
    });
    if (cursor == 0) return tree_start;
  }
  return cursor;
}

bool LargeSortedSet::dispose_some() {
  return table_.dispose_some([&](MemberNode* node) { free_member(node); }) || tree_.dispose_some();
}

}  // namespace aerie::store

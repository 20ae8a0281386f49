#include "store/types/zset/frozen.h"

#include <algorithm>
#include <array>
#include <span>

#include "store/types/zset/large.h"

namespace aerie::store {

FrozenSortedSet::FrozenSortedSet(LargeSortedSet& set) : FrozenNodes(set, set.table()), set_(set) {
  set.view_ = this;
}

void FrozenSortedSet::detach() { set_.view_ = nullptr; }

bool FrozenSortedSet::read_some(const std::function<bool(const Scored&)>& visit) {
  if (take_kept([&](const MemberNode& node) { visit({node.key(), node.score()}); })) return true;
  const std::size_t ahead =
      last_score_ ? set_.tree().count_before(Scored{last_member_, *last_score_}) : set_.size();
  if (ahead == 0) return false;

  std::array<MemberNode*, 64> buffer;
  const std::span batch(buffer.data(), std::min(buffer.size(), ahead));
  set_.tree().read(ahead - batch.size(), batch);
  std::size_t left = batch.size();
  for (bool goes_on = true; goes_on && left > 0;) {
    const MemberNode& node = *batch[--left];
    const bool is_skipped = has_newer() && remove_newer(node, set_.table().hash(node.key()));
    goes_on = is_skipped || visit({node.key(), node.score()});
  }
  last_member_ = batch[left]->key();
  last_score_ = batch[left]->score();
  return true;
}

bool FrozenSortedSet::is_ahead(const MemberNode& node) const {
  return !last_score_ || Scored{node.key(), node.score()} < Scored{last_member_, *last_score_};
}

void FrozenSortedSet::note_insertion(MemberNode& node, std::uint64_t hash) noexcept {
  if (is_ahead(node)) add_newer(node, hash);
}

void FrozenSortedSet::before_new_score(const MemberNode& node, std::uint64_t hash) noexcept {
  if (!is_ahead(node) || remove_newer(node, hash)) return;
  MemberNode* copy = nullptr;
  if (attempt([&] { copy = MemberNode::make(node.key(), node.score()); }) && !keep(copy, Cause::change))
    MemberNode::Free()(copy);
}

bool FrozenSortedSet::take(MemberNode* node, std::uint64_t hash) noexcept {
  return is_ahead(*node) && !remove_newer(*node, hash) && keep(node, Cause::deletion);
}

}  // namespace aerie::store

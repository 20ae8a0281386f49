#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "store/containers/frozen_nodes.h"
#include "store/types/zset/items.h"
#include "store/types/zset/member.h"

namespace aerie::store {

class LargeSortedSet;

// A frozen view of a LargeSortedSet. It walks from the highest score down, since that order loads fastest.
// Its cursor is the last item that it has passed, and not a rank, which every change below it would shift.
class FrozenSortedSet final : public FrozenNodes<MemberNode> {
 public:
  explicit FrozenSortedSet(LargeSortedSet& set);
  ~FrozenSortedSet() override { dispose(); }

  // Gives a few items, or fewer if `visit` returns false. False after the last.
  bool read_some(const std::function<bool(const Scored&)>& visit);

  // The rest is for the set.
  // Also for a member that has been given a new score.
  void note_insertion(MemberNode& node, std::uint64_t hash) noexcept;
  void before_new_score(const MemberNode& node, std::uint64_t hash) noexcept;
  // For a member that is leaving the set. Whether the view has taken it over.
  bool take(MemberNode* node, std::uint64_t hash) noexcept;

 private:
  bool is_ahead(const MemberNode& node) const;
  void detach() override;

  LargeSortedSet& set_;
  // None before the first step.
  std::optional<double> last_score_;
  std::string last_member_;
};

}  // namespace aerie::store

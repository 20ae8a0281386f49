#include "store/types/vset/frozen.h"

#include <utility>

#include "store/types/vset/vector_set.h"

namespace aerie::store::vset {

FrozenVectorSet::FrozenVectorSet(VectorSetObject& set) : Frozen(set), graph_(set.graph_), size_(set.size()) {
  graph_.set_view(this);
}

FrozenVectorSet::~FrozenVectorSet() { dispose(); }

void FrozenVectorSet::detach() { graph_.set_view(nullptr); }

bool FrozenVectorSet::read_next(const std::function<void(NodeId, const Element&, const Links&)>& visit) {
  if (next_ == size_) return false;
  const bool has_element = !elements_.empty() && elements_.begin()->first == next_;
  const bool has_links = !links_.empty() && links_.begin()->first == next_;
  visit(next_, has_element ? *elements_.begin()->second.part : graph_.element(next_),
        has_links ? *links_.begin()->second.part : graph_.links(next_));
  if (has_element) release_first(elements_);
  if (has_links) release_first(links_);
  ++next_;
  return true;
}

void FrozenVectorSet::offer(NodeId node, Owned<Element> element, Cause cause) noexcept {
  keep(elements_, node, std::move(element), cause);
}

void FrozenVectorSet::offer(NodeId node, Owned<Links> links, Cause cause) noexcept {
  keep(links_, node, std::move(links), cause);
}

template <class Part>
void FrozenVectorSet::keep(KeptParts<Part>& parts, NodeId node, Owned<Part> part, Cause cause) noexcept {
  if (node < next_ || node >= size_ || parts.contains(node)) return;
  attempt([&] {
    const std::size_t memory = heap::rounded(part->size());
    parts.emplace(node, Kept<Part>{std::move(part), cause});
    note_held(memory, cause);
  });
}

template <class Part>
void FrozenVectorSet::release_first(KeptParts<Part>& parts) {
  const Kept<Part>& first = parts.begin()->second;
  note_freed(heap::rounded(first.part->size()), first.cause);
  parts.erase(parts.begin());
}

bool FrozenVectorSet::release_some() {
  for (int left = 128; left > 0 && !elements_.empty(); --left) release_first(elements_);
  for (int left = 128; left > 0 && !links_.empty(); --left) release_first(links_);
  return !elements_.empty() || !links_.empty();
}

}  // namespace aerie::store::vset

#include "store/types/vset/vector_set.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "store/types/vset/search.h"
#include "store/types/vset/wiring.h"

namespace aerie::store::vset {
namespace {

std::size_t count_attributes(const Element& element) { return element.attributes().empty() ? 0 : 1; }

}  // namespace

VectorSetObject::VectorSetObject(const VectorSetObject& other)
    : CollectionOf(other),
      graph_(other.graph_),
      names_(other.names_),
      projection_(other.projection_),
      m_(other.m_),
      count_with_attributes_(other.count_with_attributes_),
      insertions_(other.insertions_) {}

std::uint64_t VectorSetObject::next_uid() {
  static std::uint64_t next = 0;
  return next++;
}

void VectorSetObject::configure(Space space, std::size_t m, Projection projection) {
  graph_.set_space(space);
  m_ = m;
  projection_ = std::move(projection);
}

std::optional<NodeId> VectorSetObject::find(std::string_view name) const {
  return names_.find_at(names_.lower_bound(graph_, name), graph_, name);
}

bool VectorSetObject::put(std::string_view name, std::span<const float> vector,
                          std::optional<std::string_view> attributes, std::size_t beam_width) {
  // A narrower beam would not find enough nodes to link to.
  beam_width = std::max(beam_width, std::min(m_, Wiring::max_effective_m));
  const NameOrder::Position position = names_.lower_bound(graph_, name);
  const std::optional<NodeId> node = names_.find_at(position, graph_, name);
  const std::string_view old_attributes = node ? graph_.element(*node).attributes() : "";
  Owned<Element> element = space().encode(vector, name, attributes.value_or(old_attributes));
  const std::size_t gained = count_attributes(*element);

  if (!node) {
    add(position, std::move(element), beam_width);
  } else if (element->vector() == graph_.element(*node).vector()) {
    replace(*node, std::move(element));
  } else {
    move(*node, std::move(element), beam_width);
  }
  count_with_attributes_ += gained - (old_attributes.empty() ? 0 : 1);
  ++insertions_;
  return !node;
}

void VectorSetObject::add(NameOrder::Position position, Owned<Element> element, std::size_t beam_width) {
  const std::size_t level = Wiring::level_for(element->name());
  std::vector<std::vector<Match>> candidates;
  if (!empty()) candidates = search_layers(graph_, *element, level, beam_width);

  Graph::Edit edit(graph_);
  const NodeId node = edit.append(std::move(element), Links::make_empty(level));
  for (std::size_t layer = 0; layer < candidates.size(); ++layer)
    Wiring(edit, m_, layer).connect(node, candidates[layer]);
  names_.insert(position, node);
  edit.commit();
}

void VectorSetObject::move(NodeId node, Owned<Element> element, std::size_t beam_width) {
  // The search comes first, since it may have to start at this very node.
  auto candidates = search_layers(graph_, *element, graph_.links(node).level(), beam_width);

  Graph::Edit edit(graph_);
  edit.replace(node, std::move(element));
  for (std::size_t layer = 0; layer < candidates.size(); ++layer) {
    std::erase_if(candidates[layer], [node](Match match) { return match.node() == node; });
    Wiring wiring(edit, m_, layer);
    wiring.disconnect(node);
    wiring.connect(node, candidates[layer]);
  }
  edit.commit();
}

void VectorSetObject::replace(NodeId node, Owned<Element> element) {
  Graph::Edit edit(graph_);
  edit.replace(node, std::move(element));
  edit.commit();
}

bool VectorSetObject::set_attributes(std::string_view name, std::string_view attributes) {
  const std::optional<NodeId> node = find(name);
  if (!node) return false;
  const std::size_t lost = count_attributes(graph_.element(*node));
  replace(*node, graph_.element(*node).with_attributes(attributes));
  count_with_attributes_ += count_attributes(graph_.element(*node)) - lost;
  return true;
}

bool VectorSetObject::erase(std::string_view name) {
  const NameOrder::Position position = names_.lower_bound(graph_, name);
  const std::optional<NodeId> node = names_.find_at(position, graph_, name);
  if (!node) return false;
  const std::size_t lost = count_attributes(graph_.element(*node));
  {
    Graph::Edit edit(graph_);
    for (std::size_t layer = 0; layer <= graph_.links(*node).level(); ++layer)
      Wiring(edit, m_, layer).disconnect(*node);

    // The last node takes over the number, so that there is no gap.
    if (const auto last = static_cast<NodeId>(size() - 1); last != *node) {
      const NameOrder::Position last_position = names_.lower_bound(graph_, graph_.element(last).name());
      edit.replace(*node, graph_.element(last).copy());
      edit.replace(*node, graph_.links(last).copy());
      for (std::size_t layer = 0; layer <= graph_.links(last).level(); ++layer)
        Wiring(edit, m_, layer).redirect(last, *node);
      names_.renumber(last_position, *node);
    }
    edit.commit();
  }
  graph_.drop_last();
  names_.erase(position);
  count_with_attributes_ -= lost;
  return true;
}

bool VectorSetObject::load_node(Owned<Element> element, Owned<Links> links) {
  const NameOrder::Position position = names_.lower_bound(graph_, element->name());
  if (names_.find_at(position, graph_, element->name())) return false;
  Graph::Edit edit(graph_);
  const NodeId node = edit.append(std::move(element), std::move(links));
  names_.insert(position, node);
  edit.commit();
  count_with_attributes_ += count_attributes(graph_.element(node));
  return true;
}

void VectorSetObject::load_links(NodeId node, Owned<Links> links) {
  Graph::Edit edit(graph_);
  edit.replace(node, std::move(links));
  edit.commit();
}

std::size_t VectorSetObject::memory() const {
  return heap::rounded(sizeof *this) + graph_.memory() + names_.memory() + projection_.memory();
}

// The cursor's lowest bit says whether the walk has gone on from the graph to the names.
std::uint64_t VectorSetObject::relocate_some(std::uint64_t cursor) {
  if (cursor == 0) projection_.relocate();
  if (cursor % 2 == 0) {
    const std::size_t next = graph_.relocate_some(cursor / 2);
    return next == 0 ? 1 : 2 * next;
  }
  const std::size_t next = names_.relocate_some(cursor / 2);
  return next == 0 ? 0 : 2 * next + 1;
}

}  // namespace aerie::store::vset

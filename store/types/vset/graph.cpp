#include "store/types/vset/graph.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "store/memory/tidying.h"
#include "store/types/vset/frozen.h"
#include "store/types/vset/kernels.h"

namespace aerie::store::vset {
namespace {

template <class Part>
std::size_t memory_of(const Part* part) {
  return part ? heap::rounded(part->size()) : 0;
}

template <class Item>
void make_room(Block<Item>& block, std::size_t size) {
  if (block.size() < size) block.resize(size + size / 4);
}

template <class Item>
void trim(Block<Item>& block, std::size_t size) noexcept {
  if (block.size() > 2 * size + 8) if_memory_allows([&] { block.resize(size + size / 4); });
}

template <class Part>
void relocate(Part*& part) {
  part = static_cast<Part*>(heap::relocate(part, part->size()));
}

}  // namespace

Graph::Graph(const Graph& other) : Graph() {
  space_ = other.space_;
  elements_.resize(other.elements_.size());
  links_.resize(other.links_.size());
  levels_.resize(other.levels_.size());
  for (NodeId node = 0; node < other.size(); ++node)
    append(other.element(node).copy(), other.links(node).copy());
  entry_ = other.entry_;
  top_level_ = other.top_level_;
}

Graph::Graph(Graph&& other) noexcept
    : space_(other.space_),
      elements_(std::move(other.elements_)),
      links_(std::move(other.links_)),
      levels_(std::move(other.levels_)),
      size_(std::exchange(other.size_, 0)),
      node_memory_(std::exchange(other.node_memory_, 0)),
      entry_(other.entry_),
      top_level_(other.top_level_) {}

Graph::~Graph() {
  while (dispose_some()) continue;
}

void Graph::measure(const Element& query, std::span<const NodeId> nodes, std::vector<Match>& matches) const {
  const std::size_t head_size = sizeof(Element) + std::min(space_.padded_size(), kernels::prefetched_bytes);
  matches.resize(nodes.size());
  for (std::size_t first = 0; first < nodes.size(); first += Space::batch_size) {
    const std::size_t count = std::min(Space::batch_size, nodes.size() - first);
    std::array<const Element*, Space::batch_size> batch;
    for (std::size_t index = 0; index < count; ++index) {
      batch[index] = elements_[nodes[first + index]];
      // A fixed number of requests, since a loop that depends on the alignment would be mispredicted.
      for (std::size_t offset = 0; offset < head_size; offset += cache_line)
        prefetch_line(batch[index], offset);
      prefetch_line(batch[index], head_size - 1);
    }
    std::array<float, Space::batch_size> distances;
    space_.measure(query, {batch.data(), count}, distances.data());
    for (std::size_t index = 0; index < count; ++index)
      matches[first + index] = Match(distances[index], nodes[first + index]);
  }
}

void Graph::append(Owned<Element> element, Owned<Links> links) {
  if (size_ == max_size) throw std::length_error("the vector set is full");
  make_room(elements_, size_ + 1);
  make_room(links_, size_ + 1);
  make_room(levels_, size_ + 1);
  const auto node = static_cast<NodeId>(size_++);
  elements_[node] = nullptr;
  links_[node] = nullptr;
  exchange(node, std::move(element));
  exchange(node, std::move(links));
}

void Graph::free_last() noexcept {
  const auto node = static_cast<NodeId>(--size_);
  exchange(node, Owned<Element>());
  exchange(node, Owned<Links>());
}

void Graph::drop_last() noexcept {
  const auto node = static_cast<NodeId>(--size_);
  retire(node, exchange(node, Owned<Element>()), Cause::deletion);
  retire(node, exchange(node, Owned<Links>()), Cause::deletion);
  reconsider_entry(node);
  trim(elements_, size_);
  trim(links_, size_);
  trim(levels_, size_);
}

Owned<Element> Graph::exchange(NodeId node, Owned<Element> element) noexcept {
  node_memory_ += memory_of(element.get()) - memory_of(elements_[node]);
  return Owned<Element>(std::exchange(elements_[node], element.release()));
}

Owned<Links> Graph::exchange(NodeId node, Owned<Links> links) noexcept {
  node_memory_ += memory_of(links.get()) - memory_of(links_[node]);
  if (links) levels_[node] = static_cast<std::uint8_t>(links->level());
  return Owned<Links>(std::exchange(links_[node], links.release()));
}

template <class Part>
void Graph::retire(NodeId node, Owned<Part> part, Cause cause) noexcept {
  if (view_ && part) view_->offer(node, std::move(part), cause);
}

void Graph::reconsider_entry(NodeId changed) noexcept {
  if (changed < size_ && levels_[changed] >= top_level_) {
    if (levels_[changed] > top_level_ || changed < entry_) entry_ = changed;
    top_level_ = levels_[changed];
    return;
  }
  if (changed != entry_) return;
  for (; size_ > 0; --top_level_) {
    if (const void* first = std::memchr(levels_.data(), top_level_, size_)) {
      entry_ = static_cast<NodeId>(static_cast<const std::uint8_t*>(first) - levels_.data());
      return;
    }
  }
  top_level_ = 0;
}

std::size_t Graph::memory() const {
  return elements_.memory() + links_.memory() + levels_.memory() + node_memory_;
}

std::size_t Graph::relocate_some(std::size_t cursor) {
  if (cursor == 0) {
    elements_.relocate();
    links_.relocate();
    levels_.relocate();
  }
  for (const std::size_t end = std::min(size_, cursor + 64); cursor < end; ++cursor) {
    relocate(elements_[cursor]);
    relocate(links_[cursor]);
  }
  return cursor < size_ ? cursor : 0;
}

bool Graph::dispose_some() noexcept {
  for (int left = 128; left > 0 && size_ > 0; --left) free_last();
  return size_ > 0;
}

Graph::Edit::~Edit() {
  for (; !journal_.empty(); journal_.pop_back()) {
    Replaced& last = journal_.back();
    if (last.element) graph_.exchange(last.node, std::move(last.element));
    if (last.links) graph_.exchange(last.node, std::move(last.links));
  }
  while (graph_.size_ > old_size_) graph_.free_last();
}

NodeId Graph::Edit::append(Owned<Element> element, Owned<Links> links) {
  graph_.append(std::move(element), std::move(links));
  return static_cast<NodeId>(graph_.size_ - 1);
}

void Graph::Edit::replace(NodeId node, Owned<Element> element) {
  journal_.push_back({.node = node});
  journal_.back().element = graph_.exchange(node, std::move(element));
}

void Graph::Edit::replace(NodeId node, Owned<Links> links) {
  journal_.push_back({.node = node});
  journal_.back().links = graph_.exchange(node, std::move(links));
}

void Graph::Edit::commit() noexcept {
  for (Replaced& replaced : journal_) {
    graph_.retire(replaced.node, std::move(replaced.element), Cause::change);
    graph_.retire(replaced.node, std::move(replaced.links), Cause::change);
    graph_.reconsider_entry(replaced.node);
  }
  journal_.clear();
  while (old_size_ < graph_.size_) graph_.reconsider_entry(static_cast<NodeId>(old_size_++));
}

}  // namespace aerie::store::vset

#include "store/types/vset/search.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <queue>
#include <span>

namespace aerie::store::vset {
namespace {

// In the layers that a search only passes through. With a single node it would often end in the wrong
// cluster.
constexpr std::size_t descent_width = 8;

// The nodes that one walk has met. All walks share one bitmap, and each clears the bits that it has set.
class Visited {
 public:
  explicit Visited(std::size_t graph_size) {
    if (bits_.size() <= graph_size / 64) bits_.resize(graph_size / 64 + 1);
  }
  Visited(const Visited&) = delete;
  Visited& operator=(const Visited&) = delete;
  ~Visited() {
    for (std::size_t index = 0; index < count_; ++index) bits_[nodes_[index] / 64] = 0;
  }

  // Gives those that are new.
  std::span<const NodeId> add(std::span<const NodeId> nodes) {
    if (nodes_.size() < count_ + nodes.size()) nodes_.resize(2 * (count_ + nodes.size()) + 256);
    std::uint64_t* const bits = bits_.data();
    NodeId* const first = nodes_.data() + count_;
    std::size_t added = 0;
    // No branch, since it could not be predicted.
    for (const NodeId node : nodes) {
      const std::uint64_t word = bits[node / 64];
      bits[node / 64] = word | std::uint64_t{1} << node % 64;
      first[added] = node;
      added += ~word >> node % 64 & 1;
    }
    count_ += added;
    return {first, added};
  }

 private:
  static inline std::vector<std::uint64_t> bits_;
  std::vector<NodeId> nodes_;
  std::size_t count_ = 0;
};

// A beam keeps the nearest matches that it is offered, and hands out those whose links are yet to be
// followed. This one is a sorted array, which is the quickest while it is short.
class NarrowBeam {
 public:
  static constexpr std::size_t max_width = 1024;

  explicit NarrowBeam(std::size_t width) : items_(width + 1, vacant) {}

  bool offer(Match match) {
    const std::uint64_t item = match.bits() << 1;
    const std::size_t width = items_.size() - 1;
    if (item >= items_[width - 1]) return false;
    std::uint64_t* place = items_.data();
    for (std::size_t left = width; left > 1; left -= left / 2) place += place[left / 2] < item ? left / 2 : 0;
    place += *place < item;
    std::copy_backward(place, items_.data() + size_, items_.data() + size_ + 1);
    *place = item;
    size_ = std::min(size_ + 1, width);
    next_ = std::min(next_, static_cast<std::size_t>(place - items_.data()));
    return true;
  }

  std::optional<NodeId> next() {
    while (next_ < size_ && (items_[next_] & is_followed)) ++next_;
    if (next_ == size_) return std::nullopt;
    items_[next_] |= is_followed;
    return Match(items_[next_] >> 1).node();
  }

  std::vector<Match> finish() const {
    std::vector<Match> matches(size_);
    for (std::size_t index = 0; index < size_; ++index) matches[index] = Match(items_[index] >> 1);
    return matches;
  }

 private:
  static constexpr std::uint64_t is_followed = 1;
  static constexpr std::uint64_t vacant = UINT64_MAX;

  // A match's bits, and then `is_followed`. There is one more than the width, for what is pushed out.
  std::vector<std::uint64_t> items_;
  std::size_t size_ = 0;
  // All before this have been followed.
  std::size_t next_ = 0;
};

// The nearest matches that pass a search's filter.
class Nearest {
 public:
  Nearest(const Graph& graph, const SearchOptions& options, std::size_t count)
      : graph_(graph), options_(options), count_(count) {}

  bool is_too_far(Match match) const { return heap_.size() == count_ && heap_.front() < match; }

  // False if it is too far, whatever the filter would say.
  bool offer(Match match) {
    if (is_too_far(match)) return false;
    if (options_.filter && !options_.filter(graph_.element(match.node()))) return true;
    if (heap_.size() == count_) {
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(match);
    std::push_heap(heap_.begin(), heap_.end());
    return true;
  }

  std::vector<Match> finish() {
    std::sort(heap_.begin(), heap_.end());
    return std::move(heap_);
  }

 private:
  const Graph& graph_;
  const SearchOptions& options_;
  std::size_t count_;
  std::vector<Match> heap_;
};

// A beam of any width. It also follows the nodes that fail the filter, since the way may lead through them.
class WideBeam {
 public:
  WideBeam(const Graph& graph, const SearchOptions& options, std::size_t width)
      : nearest_(graph, options, width), steps_left_(options.filter ? options.max_steps : SIZE_MAX) {}

  bool offer(Match match) {
    if (!nearest_.offer(match)) return false;
    waiting_.push(match);
    return true;
  }

  std::optional<NodeId> next() {
    if (steps_left_ == 0 || waiting_.empty() || nearest_.is_too_far(waiting_.top())) return std::nullopt;
    --steps_left_;
    const NodeId node = waiting_.top().node();
    waiting_.pop();
    return node;
  }

  std::vector<Match> finish() { return nearest_.finish(); }

 private:
  Nearest nearest_;
  std::priority_queue<Match, std::vector<Match>, std::greater<>> waiting_;
  std::size_t steps_left_;
};

template <class Beam>
std::vector<Match> walk(const Graph& graph, const Element& query, std::size_t layer,
                        std::span<const Match> starts, Beam beam) {
  Visited visited(graph.size());
  for (const Match start : starts) {
    const NodeId node = start.node();
    visited.add({&node, 1});
    beam.offer(start);
  }
  std::vector<Match> matches;
  matches.reserve(Space::batch_size);
  while (const std::optional<NodeId> node = beam.next()) {
    graph.measure(query, visited.add(graph.links(*node).in(layer)), matches);
    for (const Match match : matches) {
      if (beam.offer(match)) graph.prefetch_links(match.node());
    }
  }
  return beam.finish();
}

std::vector<Match> search_layer(const Graph& graph, const Element& query, std::size_t layer,
                                std::span<const Match> starts, std::size_t width,
                                const SearchOptions& options = {}) {
  if (options.filter || width > NarrowBeam::max_width)
    return walk(graph, query, layer, starts, WideBeam(graph, options, width));
  return walk(graph, query, layer, starts, NarrowBeam(width));
}

// Where a search of this layer should start.
std::vector<Match> descend_to(const Graph& graph, const Element& query, std::size_t layer) {
  std::vector<Match> starts{
      Match(graph.space().distance(query, graph.element(graph.entry())), graph.entry())};
  for (std::size_t above = graph.top_level(); above > layer; --above)
    starts = search_layer(graph, query, above, starts, descent_width);
  return starts;
}

std::vector<Match> scan(const Graph& graph, const Element& query, const SearchOptions& options) {
  Nearest nearest(graph, options, options.count);
  std::vector<NodeId> nodes;
  std::vector<Match> matches;
  for (std::size_t first = 0; first < graph.size(); first += nodes.size()) {
    nodes.resize(std::min(Space::batch_size, graph.size() - first));
    std::iota(nodes.begin(), nodes.end(), static_cast<NodeId>(first));
    graph.measure(query, nodes, matches);
    for (const Match match : matches) nearest.offer(match);
  }
  return nearest.finish();
}

}  // namespace

std::vector<Match> search(const Graph& graph, const Element& query, const SearchOptions& options) {
  const std::size_t width = std::max(options.count, options.beam_width);
  if (options.is_exact || width >= graph.size()) return scan(graph, query, options);
  std::vector<Match> matches = search_layer(graph, query, 0, descend_to(graph, query, 0), width, options);
  matches.resize(std::min(matches.size(), options.count));
  return matches;
}

std::vector<std::vector<Match>> search_layers(const Graph& graph, const Element& query, std::size_t level,
                                              std::size_t beam_width) {
  std::vector<std::vector<Match>> layers(level + 1);
  const std::vector<Match> first_starts = descend_to(graph, query, level);
  std::span<const Match> starts = first_starts;
  for (std::size_t layer = std::min(level, graph.top_level()) + 1; layer-- > 0;) {
    layers[layer] = search_layer(graph, query, layer, starts, beam_width);
    starts = layers[layer];
  }
  return layers;
}

}  // namespace aerie::store::vset

#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "store/types/vset/graph.h"

// Finds the nodes that are nearest to a vector, nearest first. The graph must not be empty.
namespace aerie::store::vset {

struct SearchOptions {
  std::size_t count = 10;
  // How many of the nearest nodes so far are followed, if that is more than `count`. Redis calls it EF.
  std::size_t beam_width = 100;
  // Whether to look at every node instead.
  bool is_exact = false;
  // If there is one, only the elements that pass count, and the links of at most `max_steps` are followed.
  std::function<bool(const Element&)> filter;
  std::size_t max_steps = SIZE_MAX;
};

std::vector<Match> search(const Graph& graph, const Element& query, const SearchOptions& options);

// The nearest `beam_width` nodes in each layer from 0 to `level`. A layer above the graph's has none.
std::vector<std::vector<Match>> search_layers(const Graph& graph, const Element& query, std::size_t level,
                                              std::size_t beam_width);

}  // namespace aerie::store::vset

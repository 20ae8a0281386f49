#include "admin/data/prefix_tally.h"

#include <algorithm>
#include <vector>

namespace aerie::admin {
namespace {

template <class Map>
auto heaviest_first(Map& prefixes) {
  std::vector<decltype(prefixes.begin())> order;
  for (auto prefix = prefixes.begin(); prefix != prefixes.end(); ++prefix) order.push_back(prefix);
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& a, const auto& b) { return a->second.bytes > b->second.bytes; });
  return order;
}

}  // namespace

void PrefixTally::add(std::string_view key, ByteCount bytes) {
  const std::size_t found = key.substr(0, max_prefix_size).find(separator_);
  const std::string_view prefix =
      key.substr(0, found == std::string_view::npos ? 0 : found + separator_.size());
  auto tally = prefixes_.find(prefix);
  if (tally == prefixes_.end()) {
    if (prefixes_.size() == max_prefixes) forget_lighter_half();
    tally = prefixes_.emplace(prefix, Tally()).first;
  }
  tally->second.add({1, bytes});
}

void PrefixTally::forget_lighter_half() {
  const auto order = heaviest_first(prefixes_);
  for (std::size_t rank = order.size() / 2; rank < order.size(); ++rank) {
    forgotten_.add(order[rank]->second);
    prefixes_.erase(order[rank]);
  }
}

Table PrefixTally::table(std::string name, std::string count_column, std::size_t top) const {
  Table table{std::move(name), {std::move(count_column), "bytes", "prefix"}};
  Tally others = forgotten_;
  for (const auto& entry : heaviest_first(prefixes_)) {
    const auto& [prefix, tally] = *entry;
    if (table.rows.size() < top) {
      table.rows.push_back({tally.count, Size{tally.bytes}, KeyName{prefix.empty() ? "(none)" : prefix}});
    } else {
      others.add(tally);
    }
  }
  if (others.count > 0) table.rows.push_back({others.count, Size{others.bytes}, KeyName{"(others)"}});
  return table;
}

}  // namespace aerie::admin

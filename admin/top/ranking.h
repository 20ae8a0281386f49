#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "admin/top/sample.h"

namespace aerie::admin::top {

inline auto weight_of(const CommandRow& row) { return std::tuple(row.cpu, row.calls); }
inline auto weight_of(const ClientRow& row) { return std::tuple(row.cpu, row.commands, row.traffic); }
inline auto weight_of(const HotKeyRow& row) { return std::tuple(row.cpu, row.traffic); }
inline double weight_of(const BigKeyRow& row) { return row.bytes; }
inline double weight_of(const PrefixRow& row) { return row.bytes; }

// Keeps the `max_rows` heaviest rows, heaviest first. Equal ones go by name, so that they do not jump.
template <class Row>
void rank(std::vector<Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return weight_of(a) != weight_of(b) ? weight_of(a) > weight_of(b) : a.name < b.name;
  });
  if (rows.size() > max_rows) rows.resize(max_rows);
}

}  // namespace aerie::admin::top

#pragma once

#include <optional>
#include <string>

#include "admin/top/model.h"
#include "admin/top/sample.h"

namespace aerie::admin::top {

// The figures of the selected node, or of all that answer. Work is added up over all of them, and data over
// the primaries. Rows are ranked. A note that only some nodes have names the first of them.
struct Summary {
  std::optional<Status> status;
  std::optional<Rates> rates;
  // The worst, in seconds.
  std::optional<double> round_trip;
  // Why there is no status.
  std::string note;
  Listing<CommandRow> commands;
  Listing<ClientRow> clients;
  Listing<HotKeyRow> hot_keys;
  Listing<BigKeyRow> big_keys;
  Listing<PrefixRow> prefixes;
  // Of the oldest survey among them.
  std::optional<TimePoint> prefixes_time;
  Listing<LinkRow> links;
};

Summary summarize(const Model& model);
// Whether some first figures are still on their way.
bool is_measuring(const Model& model);

void add(std::optional<Rates>& total, const std::optional<Rates>& rates);
Point point_of(const std::optional<Rates>& rates, std::optional<double> round_trip);
std::optional<double> hit_rate(const Rates& rates);

}  // namespace aerie::admin::top

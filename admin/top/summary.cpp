#include "admin/top/summary.h"

#include <algorithm>
#include <map>

#include "admin/top/ranking.h"

namespace aerie::admin::top {
namespace {

using Nodes = std::vector<const Node*>;

void add(std::optional<double>& total, std::optional<double> figure) {
  if (figure) total = total.value_or(0) + *figure;
}

void add(CommandRow& total, const CommandRow& row) {
  total.calls += row.calls;
  total.cpu += row.cpu;
}

void add(HotKeyRow& total, const HotKeyRow& row) {
  add(total.cpu, row.cpu);
  add(total.traffic, row.traffic);
}

void add(PrefixRow& total, const PrefixRow& row) {
  total.keys += row.keys;
  total.bytes += row.bytes;
  total.keys_without_expiry += row.keys_without_expiry;
  total.error_bytes += row.error_bytes;
}

template <class Row>
void merge_by_name(std::vector<Row>& rows) {
  std::map<std::string, Row> by_name;
  for (const Row& row : rows) {
    if (const auto [total, is_new] = by_name.emplace(row.name, row); !is_new) add(total->second, row);
  }
  rows.clear();
  for (auto& [name, row] : by_name) rows.push_back(std::move(row));
  rank(rows);
}

template <class Row>
const Listing<Row>& listing_of(const Node& node, Listing<Row> Sample::*listing) {
  return *node.sample.*listing;
}

template <class Row>
const Listing<Row>& listing_of(const Node& node, Listing<Row> KeySurvey::*listing) {
  return node.survey.*listing;
}

template <class Row, class Source>
Listing<Row> gather(const Nodes& nodes, Listing<Row> Source::*member) {
  if (nodes.empty()) return {.note = "No answer."};
  Listing<Row> all;
  const Node* first_with_note = nullptr;
  std::size_t with_that_note = 0;
  for (const Node* node : nodes) {
    const Listing<Row>& listing = listing_of(*node, member);
    for (Row row : listing.rows) {
      if constexpr (requires { row.node; }) {
        if (node->member) row.node = node->address.text();
      }
      all.rows.push_back(std::move(row));
    }
    if (listing.note.empty()) continue;
    if (!first_with_note) {
      first_with_note = node;
      all.note = listing.note;
    }
    if (listing.note == all.note) ++with_that_note;
  }
  if (first_with_note && with_that_note < nodes.size())
    all.note += " (" + first_with_note->address.text() + ')';
  return all;
}

std::optional<Status> total_status(const Nodes& nodes, const Model& model) {
  std::optional<Status> total;
  for (const Node* node : nodes) {
    const std::optional<Status>& status = node->sample->status;
    if (!status) continue;
    if (!total) total = Status{.max_memory = 0};
    total->clients += status->clients;
    if (!model.shows_data_of(*node)) continue;
    total->memory += status->memory;
    total->resident_memory += status->resident_memory;
    total->keys += status->keys;
    // One node without a limit leaves the total without one.
    total->max_memory = total->max_memory && status->max_memory
                            ? std::optional(*total->max_memory + *status->max_memory)
                            : std::nullopt;
  }
  if (total && total->max_memory == 0) total->max_memory.reset();
  return total;
}

// A primary knows how far behind a link is, but only the replica tells of one that is down.
void leave_each_link_once(std::vector<LinkRow>& links) {
  std::erase_if(
      links, [](const LinkRow& link) { return link.peer == LinkRow::Peer::primary && link.state != "down"; });
  std::ranges::sort(links, {}, [](const LinkRow& link) { return std::tie(link.is_up, link.address); });
}

}  // namespace

Summary summarize(const Model& model) {
  Nodes working;
  Nodes holding;
  for (const Node& node : model.nodes()) {
    if (!node.sample || !model.shows(node.address)) continue;
    working.push_back(&node);
    if (model.shows_data_of(node)) holding.push_back(&node);
  }
  Summary summary{.status = total_status(working, model),
                  .note = working.empty() ? "No answer." : working.front()->sample->info_note,
                  .commands = gather(working, &Sample::commands),
                  .clients = gather(working, &Sample::clients),
                  .hot_keys = gather(working, &Sample::hot_keys),
                  .big_keys = gather(holding, &KeySurvey::big_keys),
                  .prefixes = gather(holding, &KeySurvey::prefixes),
                  .links = gather(working, &Sample::links)};
  for (const Node* node : working) {
    add(summary.rates, node->sample->rates);
    summary.round_trip = std::max(summary.round_trip.value_or(0), node->sample->round_trip.count());
  }
  for (const Node* node : holding) {
    if (node->survey.prefixes.rows.empty()) continue;
    summary.prefixes_time =
        std::min(summary.prefixes_time.value_or(TimePoint::max()), node->survey.prefixes_time);
  }
  merge_by_name(summary.commands.rows);
  merge_by_name(summary.hot_keys.rows);
  merge_by_name(summary.prefixes.rows);
  rank(summary.clients.rows);
  rank(summary.big_keys.rows);
  if (!model.selected()) leave_each_link_once(summary.links.rows);
  return summary;
}

bool is_measuring(const Model& model) {
  return std::ranges::any_of(model.nodes(), [&model](const Node& node) {
    if (!node.sample) return node.trouble.empty() || node.trouble == overdue;
    const Sample& sample = *node.sample;
    return sample.commands.note == measuring || sample.clients.note == measuring ||
           sample.hot_keys.note == measuring ||
           (model.shows_data_of(node) && node.survey.prefixes.note == measuring);
  });
}

void add(std::optional<Rates>& total, const std::optional<Rates>& rates) {
  if (!rates) return;
  if (!total) total = Rates{};
  for (double Rates::*rate : {&Rates::requests, &Rates::command_calls, &Rates::command_cpu, &Rates::cpu,
                              &Rates::hits, &Rates::misses, &Rates::evicted, &Rates::expired, &Rates::errors,
                              &Rates::bytes_in, &Rates::bytes_out})
    *total.*rate += *rates.*rate;
}

Point point_of(const std::optional<Rates>& rates, std::optional<double> round_trip) {
  Point point{.round_trip = round_trip};
  if (rates) point.requests = rates->requests;
  if (rates && rates->command_calls > 0) point.command_time = rates->command_cpu / rates->command_calls;
  return point;
}

std::optional<double> hit_rate(const Rates& rates) {
  const double lookups = rates.hits + rates.misses;
  return lookups > 0 ? std::optional(rates.hits / lookups) : std::nullopt;
}

}  // namespace aerie::admin::top

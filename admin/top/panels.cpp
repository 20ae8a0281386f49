#include "admin/top/panels.h"

#include <fmt/core.h>

#include <algorithm>

#include "admin/top/figures.h"

namespace aerie::admin::top {
namespace {

std::optional<double> share(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

template <class Row, class MakeRow>
Panel table(Panel panel, const Listing<Row>& listing, const char* if_empty, MakeRow make_row) {
  for (const Row& row : listing.rows) panel.rows.push_back(make_row(row));
  panel.note = listing.note.empty() && listing.rows.empty() ? if_empty : listing.note;
  return panel;
}

const Panel::Column node_column{"node", 21, Align::left};

Panel commands(const Summary& summary) {
  return table({"COMMANDS", {{"calls/s", 7}, {"cpu", 6}, {"mean", 6}}}, summary.commands,
               "No command has run.", [](const CommandRow& row) {
                 return Panel::Row{
                     row.name,
                     {count_text(row.calls), percent_text(row.cpu), time_text(share(row.cpu, row.calls))}};
               });
}

Panel clients(const Summary& summary) {
  const std::vector<Panel::Column> columns{{"cmds/s", 6},
                                           {"cpu", 6},
                                           {"net/s", 6},
                                           {"memory", 6},
                                           {"last", 12, Align::left},
                                           {"user", 11, Align::left},
                                           {"address", 21, Align::left},
                                           node_column};
  return table({"CLIENTS", columns}, summary.clients, "No client.", [](const ClientRow& row) {
    return Panel::Row{
        row.name.empty() ? row.address : row.name,
        {count_text(row.commands), row.cpu ? percent_text(row.cpu) : "", bytes_text(row.traffic),
         bytes_text(row.memory), row.last_command, row.user, row.address, row.node}};
  });
}

Panel hot_keys(const Summary& summary) {
  return table({"HOT KEYS", {{"cpu", 6}, {"net/s", 6}}}, summary.hot_keys, "No key has been used.",
               [](const HotKeyRow& row) {
                 return Panel::Row{row.name, {percent_text(row.cpu), bytes_text(row.traffic)}};
               });
}

Panel big_keys(const Summary& summary) {
  const std::vector<Panel::Column> columns{
      {"bytes", 6}, {"length", 6}, {"type", 9, Align::left}, {"db", 4}, node_column};
  return table({"BIG KEYS", columns}, summary.big_keys, "No big key that this user may read.",
               [](const BigKeyRow& row) {
                 return Panel::Row{row.name,
                                   {bytes_text(row.bytes), count_text(row.length), row.type,
                                    std::to_string(row.db), row.node}};
               });
}

Panel prefixes(const Summary& summary, TimePoint now) {
  const std::string age = summary.prefixes_time ? " (" + age_text(now - *summary.prefixes_time) + ')' : "";
  const std::vector<Panel::Column> columns{{"bytes", 6}, {"keys", 6}, {"no ttl", 6}, {"error", 6}};
  return table({"PREFIXES" + age, columns}, summary.prefixes, "No key that this user may read.",
               [](const PrefixRow& row) {
                 return Panel::Row{row.name,
                                   {bytes_text(row.bytes), count_text(row.keys),
                                    percent_text(share(row.keys_without_expiry, row.keys)),
                                    percent_text(share(row.error_bytes, row.bytes))}};
               });
}

Panel replication(const Summary& summary) {
  const std::vector<Panel::Column> columns{{"state", 6}, {"behind", 6}, {"heard", 5}, node_column};
  return table({"REPLICATION", columns}, summary.links, "No replica.", [](const LinkRow& row) {
    return Panel::Row{(row.peer == LinkRow::Peer::primary ? "from " : "to ") + row.address,
                      {row.state, bytes_text(row.bytes_behind), age_text(row.since_heard), row.node},
                      row.is_up ? Style::plain : Style::alarm};
  });
}

Panel::Row node_row(const Node& node, TimePoint now) {
  // The indent puts a replica under its primary.
  Panel::Row row{(node.is_replica() ? " " : "") + node.address.text(),
                 {node.is_replica() ? "replica" : "primary"}};
  if (!node.sample || !node.sample->status) {
    row.cells.push_back(node.sample ? node.sample->info_note : trouble_text(node, now));
    if (!node.trouble.empty()) row.style = Style::alarm;
    return row;
  }
  const Status& status = *node.sample->status;
  const std::optional<Rates>& rates = node.sample->rates;
  if (status.is_loading) row.cells[0] = "loading";
  const bool has_slots = node.member && !node.is_replica();
  row.cells.insert(
      row.cells.end(),
      {rates ? count_text(rates->requests) : "-", time_text(node.sample->round_trip.count()),
       rates ? percent_text(rates->cpu) : "-", bytes_text(status.memory), count_text(status.keys),
       rates ? percent_text(hit_rate(*rates)) : "-", count_text(status.clients),
       has_slots ? std::to_string(node.member->slots) : "", age_text(status.uptime), status.server});
  return row;
}

Panel nodes(const Model& model, TimePoint now) {
  Panel panel{"NODES",
              {{"role", 7, Align::left},
               {"req/s", 6},
               {"trip", 6},
               {"cpu", 6},
               {"memory", 6},
               {"keys", 6},
               {"hits", 6},
               {"clients", 7},
               {"slots", 5},
               {"up", 5},
               {"server", 14, Align::left}}};
  for (const Node& node : model.nodes()) {
    panel.rows.push_back(node_row(node, now));
    const int width = static_cast<int>(panel.rows.back().name.size()) + 1;
    panel.max_name_width = std::max(panel.max_name_width.value_or(22), width);
    if (model.is_cluster() && &node == model.selected()) panel.rows.back().style = Style::selected;
  }
  panel.note = model.missing_nodes_note();
  return panel;
}

Panel panel_of(PanelKind kind, const Model& model, const Summary& summary, TimePoint now) {
  switch (kind) {
    case PanelKind::commands: return commands(summary);
    case PanelKind::clients: return clients(summary);
    case PanelKind::hot_keys: return hot_keys(summary);
    case PanelKind::big_keys: return big_keys(summary);
    case PanelKind::prefixes: return prefixes(summary, now);
    case PanelKind::replication: return replication(summary);
    case PanelKind::nodes: break;
  }
  return nodes(model, now);
}

// Such as a client's CPU time on Redis, or the node outside a cluster.
void drop_blank_columns(Panel& panel) {
  for (std::size_t column = panel.columns.size(); column-- > 0;) {
    const auto is_blank = [column](const Panel::Row& row) {
      return column < row.cells.size() && row.cells[column].empty();
    };
    if (!std::ranges::all_of(panel.rows, is_blank)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    panel.columns.erase(panel.columns.begin() + offset);
    for (Panel::Row& row : panel.rows) row.cells.erase(row.cells.begin() + offset);
  }
}

}  // namespace

Panel make_panel(PanelKind kind, const Model& model, const Summary& summary, TimePoint now) {
  Panel panel = panel_of(kind, model, summary, now);
  panel.title = fmt::format("{} {}", static_cast<int>(kind) + 1, panel.title);
  panel.counts_hidden_rows = kind == PanelKind::nodes || kind == PanelKind::replication;
  drop_blank_columns(panel);
  return panel;
}

std::string trouble_text(const Node& node, TimePoint now) {
  if (node.trouble.empty()) return "connecting";
  return fmt::format("silent for {}: {}", age_text(now - node.last_heard), node.trouble);
}

}  // namespace aerie::admin::top

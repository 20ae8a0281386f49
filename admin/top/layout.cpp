#include "admin/top/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "admin/common/report.h"
#include "admin/top/figures.h"
#include "admin/top/widgets.h"

namespace aerie::admin::top {
namespace {

struct Phrase {
  std::string text;
  Style style = Style::plain;
};

// Side by side, as far as they fit.
void draw_line(Canvas& canvas, int y, const std::vector<Phrase>& phrases) {
  int x = 0;
  for (const Phrase& phrase : phrases) {
    const int width = canvas.width_of(phrase.text);
    canvas.write(x, y, width, phrase.text, phrase.style);
    x += width + 2;
  }
}

// Pairs of a label and its value. One that does not fit is left out.
void draw_labelled(Canvas& canvas, int y, const std::vector<std::pair<std::string, std::string>>& pairs,
                   Style label_style = Style::plain, Style value_style = Style::strong) {
  int x = 0;
  for (const auto& [label, value] : pairs) {
    const int label_width = canvas.width_of(label) + 1;
    const int value_width = canvas.width_of(value);
    if (x + label_width + value_width > canvas.width()) continue;
    canvas.write(x, y, label_width, label, label_style);
    canvas.write(x + label_width, y, value_width, value, value_style);
    x += label_width + value_width + 2;
  }
}

std::vector<Phrase> node_title(const Node& node, TimePoint now) {
  std::vector<Phrase> title{{node.address.text(), Style::strong}};
  if (!node.sample) {
    title.push_back({trouble_text(node, now), node.trouble.empty() ? Style::plain : Style::alarm});
    return title;
  }
  if (const std::optional<Status>& status = node.sample->status) {
    title.push_back({status->server});
    title.push_back({status->is_replica ? "replica" : "primary"});
    title.push_back({"up " + age_text(status->uptime)});
    if (status->is_loading) title.push_back({"loading", Style::alarm});
  }
  if (node.sample->cluster.is_down) title.push_back({"cluster down", Style::alarm});
  return title;
}

std::vector<Phrase> cluster_title(const std::vector<Node>& nodes) {
  std::vector<Phrase> title{{"Cluster total", Style::strong}, {counted(nodes.size(), "node")}};
  const auto silent = std::ranges::count_if(nodes, [](const Node& node) { return !node.trouble.empty(); });
  if (silent > 0) title.push_back({fmt::format("{} silent, and not counted", silent), Style::alarm});
  if (std::ranges::any_of(nodes,
                          [](const Node& node) { return node.sample && node.sample->cluster.is_down; }))
    title.push_back({"cluster down", Style::alarm});
  return title;
}

struct Series {
  const char* label;
  std::optional<double> Point::*value;
  std::string (*format)(std::optional<double>);
};

void draw_series(Canvas& canvas, int y, int height, const Series& series, const History& history,
                 const Point& latest) {
  constexpr int label_width = 12;
  constexpr int figure_width = 7;
  constexpr int peak_width = 11;
  constexpr int x = label_width + figure_width + 1;
  const Area graph{x, y, canvas.width() - x - peak_width, height};
  std::vector<std::optional<double>> values;
  const auto count = std::min<std::ptrdiff_t>(std::ssize(history), graph.width);
  for (auto point = history.end() - count; point != history.end(); ++point)
    values.push_back(*point.*series.value);

  const int bottom = y + height - 1;
  canvas.write(0, bottom, label_width, series.label);
  canvas.write(label_width, bottom, figure_width, series.format(latest.*series.value), Style::strong,
               Align::right);
  if (values.empty()) return;
  draw_sparkline(canvas, graph, values);
  canvas.write(graph.x + graph.width + 1, bottom, peak_width - 1,
               "max " + series.format(*std::ranges::max_element(values)), Style::faint);
}

// They take two lines.
void draw_figures(Canvas& canvas, int y, const Summary& summary) {
  if (!summary.status) return canvas.write(0, y, canvas.width(), summary.note, Style::faint);
  const Status& status = *summary.status;
  const auto rate = [&summary](double Rates::*member) {
    return summary.rates ? std::optional(*summary.rates.*member) : std::nullopt;
  };
  std::string memory = bytes_text(status.memory);
  if (status.max_memory) memory += " of " + bytes_text(status.max_memory);
  draw_labelled(canvas, y,
                {{"memory", memory},
                 {"rss", bytes_text(status.resident_memory)},
                 {"keys", count_text(status.keys)},
                 {"evicted/s", count_text(rate(&Rates::evicted))},
                 {"expired/s", count_text(rate(&Rates::expired))}});
  draw_labelled(canvas, y + 1,
                {{"hit rate", percent_text(hit_rate(summary.rates.value_or(Rates{})))},
                 {"cpu", percent_text(rate(&Rates::cpu))},
                 {"clients", count_text(status.clients)},
                 {"errors/s", count_text(rate(&Rates::errors))},
                 {"in/s", bytes_text(rate(&Rates::bytes_in))},
                 {"out/s", bytes_text(rate(&Rates::bytes_out))}});
}

struct Place {
  PanelKind kind;
  Area area;
};

// The nodes go across the top, and the other six in a grid.
std::vector<Place> arrange(Area area, const Model& model) {
  constexpr int grid_panels = 6;
  constexpr int min_panel_height = 3;
  constexpr int gap = 2;
  const int columns = area.width >= 150 ? 3 : 2;
  const int bands = grid_panels / columns;
  std::vector<Place> places;
  const bool has_note = !model.missing_nodes_note().empty();
  if (model.is_cluster() || has_note) {
    const int wanted = 1 + static_cast<int>(model.nodes().size()) + (has_note ? 1 : 0);
    const int height = std::min({wanted, area.height / 2, area.height - bands * min_panel_height});
    places.push_back({PanelKind::nodes, {area.x, area.y, area.width, height}});
    area.y += height;
    area.height -= height;
  }
  const auto left = [&](int column) { return area.x + (area.width + gap) * column / columns; };
  // Rounded up, so that spare lines go to the first bands.
  const auto top = [&](int band) { return area.y + (area.height * band + bands - 1) / bands; };
  for (int i = 0; i < grid_panels; ++i) {
    const int column = i % columns;
    const int band = i / columns;
    places.push_back(
        {static_cast<PanelKind>(i),
         {left(column), top(band), left(column + 1) - left(column) - gap, top(band + 1) - top(band)}});
  }
  return places;
}

void draw_keys(Canvas& canvas, const Model& model, const View& view) {
  std::vector<std::pair<std::string, std::string>> keys{{"q", "quit"}, {"1-7", "enlarge"}};
  if (view.enlarged) keys.emplace_back("0", "all panels");
  if (model.is_cluster()) keys.emplace_back("arrows", "node");
  keys.emplace_back("r", "resample prefixes");
  draw_labelled(canvas, canvas.height() - 1, keys, Style::strong, Style::faint);
}

}  // namespace

void draw(Canvas& canvas, const Model& model, const View& view, TimePoint now) {
  if (canvas.width() < min_width || canvas.height() < min_height) {
    canvas.write(0, 0, canvas.width(), "Too small:");
    canvas.write(0, 1, canvas.width(), fmt::format("needs {}x{}", min_width, min_height));
    canvas.write(0, 2, canvas.width(), "q quits");
    return;
  }
  draw_line(canvas, 0, model.selected() ? node_title(*model.selected(), now) : cluster_title(model.nodes()));
  const Summary summary = summarize(model);
  int y = 1;
  const int series_height = std::clamp(canvas.height() / 18, 1, 3);
  for (const Series& series : {Series{"requests/s", &Point::requests, count_text},
                               Series{"round trip", &Point::round_trip, time_text},
                               Series{"command time", &Point::command_time, time_text}}) {
    draw_series(canvas, y, series_height, series, model.history(),
                point_of(summary.rates, summary.round_trip));
    y += series_height;
  }
  draw_figures(canvas, y, summary);
  y += 2;

  const Area body{0, y, canvas.width(), canvas.height() - y - (view.shows_keys ? 1 : 0)};
  for (const Place& place : view.enlarged ? std::vector<Place>{{*view.enlarged, body}} : arrange(body, model))
    draw_panel(canvas, place.area, make_panel(place.kind, model, summary, now));
  if (view.shows_keys) draw_keys(canvas, model, view);
}

}  // namespace aerie::admin::top

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admin/top/canvas.h"
#include "admin/top/model.h"
#include "admin/top/summary.h"

namespace aerie::admin::top {

// In the order of the digits that enlarge them, from 1.
enum class PanelKind : std::uint8_t { commands, clients, hot_keys, big_keys, prefixes, replication, nodes };

// A table of names with their figures, as text.
struct Panel {
  struct Column {
    std::string title;
    int width = 0;
    Align align = Align::right;
  };
  struct Row {
    std::string name;
    // One for each column. If there are fewer, the last runs on to the edge.
    std::vector<std::string> cells;
    Style style = Style::plain;
  };

  // Stands above the names.
  std::string title;
  // The most important first, since a narrow panel leaves out the last.
  std::vector<Column> columns;
  std::vector<Row> rows;
  // There is always one if there are no rows.
  std::string note;
  // Keeps the figures near short names in a wide panel.
  std::optional<int> max_name_width;
  // Whether to say so if some rows do not fit. A ranking is expected to go on.
  bool counts_hidden_rows = false;
};

Panel make_panel(PanelKind kind, const Model& model, const Summary& summary, TimePoint now);
// Why a node does not answer, and for how long it has not.
std::string trouble_text(const Node& node, TimePoint now);

}  // namespace aerie::admin::top

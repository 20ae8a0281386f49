#include "admin/top/widgets.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace aerie::admin::top {
namespace {

// Where a panel's names and columns go.
struct Grid {
  int name_width = 0;
  std::span<const Panel::Column> columns;
};

Grid fit_columns(const Panel& panel, int width) {
  // Enough for most addresses. A wider panel has more to spare.
  const int min_name_width = std::clamp(width / 3, 16, 22);
  Grid grid{width};
  std::size_t count = 0;
  while (count < panel.columns.size() && grid.name_width - panel.columns[count].width - 1 >= min_name_width)
    grid.name_width -= panel.columns[count++].width + 1;
  grid.name_width = std::min(grid.name_width, panel.max_name_width.value_or(width));
  grid.columns = std::span(panel.columns).first(count);
  return grid;
}

void draw_row(Canvas& canvas, const Area& line, const Grid& grid, const Panel::Row& row) {
  canvas.write(line.x, line.y, line.width, "", row.style);
  canvas.write(line.x, line.y, grid.name_width, row.name, row.style);
  int x = line.x + grid.name_width + 1;
  for (std::size_t i = 0; i < std::min(grid.columns.size(), row.cells.size()); ++i) {
    const Panel::Column& column = grid.columns[i];
    if (i + 1 == row.cells.size() && row.cells.size() < grid.columns.size()) {
      canvas.write(x, line.y, line.x + line.width - x, row.cells[i], row.style);
    } else {
      canvas.write(x, line.y, column.width, row.cells[i], row.style, column.align);
    }
    x += column.width + 1;
  }
}

// Breaks it between words. The last line takes all that is left.
void draw_note(Canvas& canvas, const Area& area, std::string_view note) {
  for (int line = 0; line < area.height && !note.empty(); ++line) {
    std::size_t end = note.size();
    if (line + 1 < area.height && canvas.width_of(note) > area.width)
      end = std::min(note.rfind(' ', static_cast<std::size_t>(area.width)), end);
    canvas.write(area.x, area.y + line, area.width, note.substr(0, end), Style::faint);
    note.remove_prefix(std::min(end + 1, note.size()));
  }
}

}  // namespace

void draw_panel(Canvas& canvas, const Area& area, const Panel& panel) {
  const Grid grid = fit_columns(panel, area.width);
  Panel::Row heading{.name = panel.title, .style = Style::heading};
  for (const Panel::Column& column : panel.columns) heading.cells.push_back(column.title);
  draw_row(canvas, area, grid, heading);

  const int lines = area.height - 1;
  const int rows = static_cast<int>(panel.rows.size());
  std::string note = panel.note;
  if (note.empty() && panel.counts_hidden_rows && rows > lines)
    note = fmt::format("and {} more", rows - lines + 1);
  const int shown = std::clamp(note.empty() ? lines : lines - 1, 0, rows);
  auto row = panel.rows.begin();
  const auto selected = std::ranges::find(panel.rows, Style::selected, &Panel::Row::style);
  if (selected != panel.rows.end() && selected - row >= shown) row = selected + 1 - shown;
  for (int line = 1; line <= shown; ++line)
    draw_row(canvas, {area.x, area.y + line, area.width, 1}, grid, *row++);
  draw_note(canvas, {area.x, area.y + 1 + shown, area.width, lines - shown}, note);
}

void draw_sparkline(Canvas& canvas, const Area& area, std::span<const std::optional<double>> values) {
  const std::wstring_view bars = canvas.charset() == Charset::utf8 ? L"▁▂▃▄▅▆▇█" : L"_.-=+*%#";
  const int steps = static_cast<int>(bars.size());
  double highest = 0;
  for (const std::optional<double>& value : values) highest = std::max(highest, value.value_or(0));
  int x = area.x + area.width - static_cast<int>(values.size());
  for (const std::optional<double>& value : values) {
    if (value) {
      // 0 has the lowest bar, to tell it from a gap.
      const double share = highest > 0 ? *value / highest : 0;
      int left = 1 + static_cast<int>(std::lround(share * (area.height * steps - 1)));
      for (int y = area.y + area.height - 1; left > 0; --y, left -= steps)
        canvas.put(x, y, bars[static_cast<std::size_t>(std::min(left, steps) - 1)], Style::graph);
    }
    ++x;
  }
}

}  // namespace aerie::admin::top

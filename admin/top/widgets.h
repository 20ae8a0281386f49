#pragma once

#include <optional>
#include <span>

#include "admin/top/canvas.h"
#include "admin/top/panels.h"

namespace aerie::admin::top {

// A heading, and the rows and columns that fit. A selected row is always among them.
void draw_panel(Canvas& canvas, const Area& area, const Panel& panel);

// A bar for each value, from 0 to the highest of them, with the last at the right edge. There must be no more
// values than the area is wide.
void draw_sparkline(Canvas& canvas, const Area& area, std::span<const std::optional<double>> values);

}  // namespace aerie::admin::top

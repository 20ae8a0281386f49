#pragma once

#include <optional>

#include "admin/top/canvas.h"
#include "admin/top/model.h"
#include "admin/top/panels.h"

namespace aerie::admin::top {

// A smaller canvas only says that it is too small.
inline constexpr int min_width = 60;
inline constexpr int min_height = 20;

struct View {
  // The one panel that has the place of all.
  std::optional<PanelKind> enlarged;
  bool shows_keys = true;
};

// From the top: a title, the sparklines, two lines of figures, the panels, and the keys to press.
void draw(Canvas& canvas, const Model& model, const View& view, TimePoint now);

}  // namespace aerie::admin::top

#pragma once

#include <optional>
#include <string>

#include "admin/common/offline_server.h"
#include "admin/common/report.h"

namespace aerie::admin {

struct RepairOptions {
  std::string path;
  Renames renames;
  // Without it, nothing is written.
  std::optional<std::string> into;
};

// Salvages all that is whole before the first damage. What follows it may depend on what was lost.
Report repair(const RepairOptions& options);

}  // namespace aerie::admin

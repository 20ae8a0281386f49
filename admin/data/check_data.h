#pragma once

#include <cstddef>
#include <string>

#include "admin/common/offline_server.h"
#include "admin/common/report.h"

namespace aerie::admin {

struct CheckDataOptions {
  static constexpr std::size_t max_top = 1000;

  std::string path;
  Renames renames;
  // How many prefixes, and how many of the biggest keys, are listed. At least 1.
  std::size_t top = 10;
  // What ends a key's prefix.
  std::string separator = ":";
};

Report check_data(const CheckDataOptions& options);

}  // namespace aerie::admin

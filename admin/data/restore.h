#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admin/common/offline_server.h"
#include "admin/common/report.h"

namespace aerie::admin {

struct RestoreOptions {
  std::string path;
  Renames renames;
  std::string into;
  // One of these two. The second is a command's name, and as many of its first arguments as must match.
  std::optional<UnixTime> to;
  std::vector<std::string> before_last;
};

// Copies the start of an AOF. Nothing is replayed here, so today's date cannot change what the commands do.
Report restore(const RestoreOptions& options);

}  // namespace aerie::admin

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "server/config/settings.h"

namespace aerie {

// What the system allows this process. Each is empty if it is unknown, or there is no limit.
struct SystemLimits {
  // `root` is where proc/ and sys/ are.
  static SystemLimits read(const std::string& root = "");

  std::optional<ByteCount> physical_memory;
  // The lowest among its cgroup and those above that.
  std::optional<ByteCount> cgroup_memory;
  std::optional<std::uint64_t> somaxconn;
};

std::optional<std::string> maxmemory_warning(ByteCount maxmemory, const SystemLimits& limits);
// That one, and all others.
std::vector<std::string> warnings_for(const Settings& settings, const SystemLimits& limits);

}  // namespace aerie

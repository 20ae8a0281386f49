#include "server/config/warnings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace aerie {
namespace {

// Nothing for a missing file, or for "max".
std::optional<std::uint64_t> number_in(const std::string& path) {
  std::uint64_t number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

// A line of /proc/self/cgroup is `number:controllers:path`, with no controllers in version 2. In a container
// the path may be the host's, and then only the folder at its top is there.
std::optional<ByteCount> cgroup_memory_limit(const std::string& root) {
  std::optional<ByteCount> lowest;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    const std::string top = root + (is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    const std::string_view file = is_version_2 ? "memory.max" : "memory.limit_in_bytes";
    std::string path = line.substr(std::min(line.find('/'), line.size()));
    for (bool is_top = false; !is_top; path.resize(is_top ? 0 : path.rfind('/'))) {
      is_top = path.empty();
      if (const auto limit = number_in(fmt::format("{}{}/{}", top, path, file)))
        lowest = std::min(*limit, lowest.value_or(*limit));
    }
  }
  return lowest;
}

}  // namespace

SystemLimits SystemLimits::read(const std::string& root) {
  return {.physical_memory =
              static_cast<ByteCount>(sysconf(_SC_PHYS_PAGES)) * static_cast<ByteCount>(sysconf(_SC_PAGESIZE)),
          .cgroup_memory = cgroup_memory_limit(root),
          .somaxconn = number_in(root + "/proc/sys/net/core/somaxconn")};
}

std::optional<std::string> maxmemory_warning(ByteCount maxmemory, const SystemLimits& limits) {
  if (maxmemory > 0 && maxmemory < mebibyte)
    return fmt::format("maxmemory is only {} bytes, less than 1 MB: does it lack a unit, such as mb?",
                       maxmemory);
  const auto too_high = [&](ByteCount limit, std::string_view whose) {
    return fmt::format("maxmemory is {} MB, but {} is {} MB: the server would be killed before it got there",
                       maxmemory / mebibyte, whose, limit / mebibyte);
  };
  if (limits.cgroup_memory && maxmemory >= *limits.cgroup_memory && maxmemory > 0)
    return too_high(*limits.cgroup_memory, "the limit of its cgroup");
  if (limits.physical_memory && maxmemory > *limits.physical_memory)
    return too_high(*limits.physical_memory, "the machine's memory");
  return std::nullopt;
}

std::vector<std::string> warnings_for(const Settings& settings, const SystemLimits& limits) {
  std::vector<std::string> warnings;
  if (const auto warning = maxmemory_warning(settings.maxmemory, limits)) warnings.push_back(*warning);
  if (limits.somaxconn && static_cast<std::uint64_t>(settings.tcp_backlog) > *limits.somaxconn) {
    warnings.push_back(
        fmt::format("tcp-backlog is {}, but the kernel allows only {}: raise net.core.somaxconn",
                    settings.tcp_backlog, *limits.somaxconn));
  }
  if (settings.dbfilename.empty() && !settings.save.empty())
    warnings.emplace_back("dbfilename is empty, so every save will fail: for a cache, also set save \"\"");
  return warnings;
}

}  // namespace aerie

#include "server/config/warnings.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/files.h"

namespace aerie::test {
namespace {

TEST(Warnings, TheLowestCgroupLimitCountsInEitherVersion) {
  const TemporaryFolder root;
  const auto write = [&](const std::string& path, std::string_view text) {
    std::filesystem::create_directories(std::filesystem::path(root.path(path)).parent_path());
    write_file(root.path(path), text);
  };
  EXPECT_EQ(SystemLimits::read(root.path()).cgroup_memory, std::nullopt);
  write("proc/self/cgroup", "0::/pods/one\n");
  write("sys/fs/cgroup/pods/one/memory.max", "max\n");
  write("sys/fs/cgroup/pods/memory.max", "5000\n");
  write("sys/fs/cgroup/memory.max", "7000\n");
  EXPECT_EQ(SystemLimits::read(root.path()).cgroup_memory, 5000U);
  write("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(SystemLimits::read(root.path()).cgroup_memory, 3000U);
}

TEST(Warnings, OnlyWhatTheMachineCannotGiveIsWarnedOf) {
  const SystemLimits limits{.physical_memory = 8 * gibibyte, .cgroup_memory = 2 * gibibyte, .somaxconn = 511};
  Settings settings;
  EXPECT_TRUE(warnings_for(settings, limits).empty());
  settings.tcp_backlog = 512;
  EXPECT_EQ(warnings_for(settings, limits).size(), 1U);
  EXPECT_EQ(maxmemory_warning(gibibyte, limits), std::nullopt);
  EXPECT_NE(maxmemory_warning(512, limits).value().find("unit"), std::string::npos);
  EXPECT_NE(maxmemory_warning(3 * gibibyte, limits).value().find("cgroup"), std::string::npos);
  EXPECT_NE(maxmemory_warning(9 * gibibyte, {.physical_memory = 8 * gibibyte}), std::nullopt);
}

}  // namespace
}  // namespace aerie::test

// What the server takes of the machine's memory beside its own pages.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "eventloop/file_descriptor.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

// A figure of a file in /proc/PID.
long process_figure(ServerProcess& server, const std::string& file, const std::string& label) {
  std::ifstream words("/proc/" + std::to_string(server.process().pid()) + "/" + file);
  std::string word;
  while (words >> word && word != label) continue;
  long figure = -1;
  words >> figure;
  return figure;
}

std::ptrdiff_t cached_pages(const std::string& path) {
  const eventloop::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::size_t size = std::filesystem::file_size(path);
  void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  std::vector<unsigned char> pages((size - 1) / static_cast<std::size_t>(sysconf(_SC_PAGESIZE)) + 1);
  EXPECT_EQ(mincore(mapped, size, pages.data()), 0);
  munmap(mapped, size);
  return std::ranges::count_if(pages, [](unsigned char page) { return (page & 1) != 0; });
}

void store_20_megabytes(RawClient client) {
  client.call({"EVAL", "for i = 1, 2000 do redis.call('SETRANGE', i, 10000, 'x') end", "0"});
}

TEST(HugePages, CanBeTurnedOffForTheWholeProcess) {
  ServerProcess server({.config = "huge-pages no"});
  store_20_megabytes(server.connect());
  EXPECT_EQ(process_figure(server, "status", "THP_enabled:"), 0);
  EXPECT_EQ(process_figure(server, "smaps_rollup", "AnonHugePages:"), 0);
}

TEST(PageCache, ASnapshotLeavesItOnceWrittenAndOnceLoaded) {
  ServerProcess server({.config = "rdbcompression no"});
  struct statfs system {};
  ASSERT_EQ(statfs(server.path("").c_str(), &system), 0);
  if (system.f_type == TMPFS_MAGIC) GTEST_SKIP() << "The temporary folder has no disk behind it";
  const std::string dump = server.path("dump.rdb");
  store_20_megabytes(server.connect());
  ASSERT_EQ(server.connect().run("SAVE"), "OK");
  // The system may hold on to a few pages.
  EXPECT_LT(cached_pages(dump), 100);
  server.restart();
  EXPECT_EQ(server.connect().run("DBSIZE"), 2000);
  EXPECT_TRUE(eventually([&] { return cached_pages(dump) < 100; }));
}

}  // namespace
}  // namespace aerie::test

// What a start tells launchers and operators, and what it refuses.
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

ServerOptions sharing_dir_with(const ServerProcess& server, const std::string& config) {
  return {.config = "dir " + server.folder().path() + "\n" + config, .start = false};
}

TEST(Start, LaunchersFindTheLinesAndTheVersionThatTheyLookFor) {
  const ServerProcess server({.config = "unixsocket socket"});
  EXPECT_TRUE(server.logged("* Ready to accept connections tcp\n"));
  EXPECT_TRUE(server.logged("* Ready to accept connections unix\n"));
  EXPECT_FALSE(server.logged("connections tls"));
  const std::string version = run_program({aerie_binary(), "--version"}).output;
  EXPECT_EQ(version.substr(version.find("v="), 8), "v=8.8.0 ");
  EXPECT_NE(version.find("aerie_version=" + server.connect().info("aerie_version")), std::string::npos);
}

TEST(Start, ACacheNeedsNoFileName) {
  const ServerProcess server({.config = "dbfilename \"\"", .arguments = {"--save", "\"\""}});
  RawClient client = server.connect();
  EXPECT_EQ(client.run("SAVE"), error("ERR dbfilename is empty"));
  EXPECT_EQ(client.run("SET a 1"), "OK");
}

TEST(Start, TheLogNamesTheFileItsKeysAndItsAge) {
  ServerProcess server({.config = "save 3600 1"});
  server.connect().run("MSET a 1 b 2");
  server.stop();
  const std::string path = server.path("dump.rdb");
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - 73h);
  server.start();
  EXPECT_TRUE(server.logged("Loaded 2 keys from " + path + ", last written 3 days ago")) << server.log();
}

TEST(Start, ANewerSnapshotThatIsPassedOverIsWarnedOfUnlessItIsTheServersOwn) {
  ServerProcess server({.config = "save 3600 1\nappendonly yes"});
  server.connect().run("SET a 1");
  server.restart();
  EXPECT_TRUE(server.logged("Loaded 1 keys from " + server.path("appendonlydir/appendonly.aof.manifest")));
  EXPECT_FALSE(server.logged("is newer")) << server.log();
  server.stop();
  const std::string path = server.path("dump.rdb");
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + 1h);
  server.start();
  EXPECT_TRUE(server.logged("dump.rdb is newer than the append-only file"));
}

TEST(Start, ASecondServerIsKeptOffALiveAof) {
  ServerProcess first({.config = "appendonly yes"});
  first.connect().run("SET a 1");
  ServerProcess second(sharing_dir_with(first, "appendonly yes"));
  second.launch();
  EXPECT_EQ(second.wait(), 1);
  EXPECT_TRUE(second.logged("another running server is using this append-only file"));

  second.options().config = sharing_dir_with(first, "").config;
  second.start();
  RawClient client = second.connect();
  EXPECT_TRUE(client.run("CONFIG SET appendonly yes").contains("another running server"));
  EXPECT_TRUE(client.run("BGREWRITEAOF").is_error());

  ServerProcess third(sharing_dir_with(first, "appendonly yes\nappendfilename other.aof"));
  third.start();
  first.restart(SIGKILL);
  EXPECT_EQ(first.connect().run("GET a"), "1");
  EXPECT_EQ(first.connect().run("CONFIG SET appendonly no"), "OK");
  EXPECT_TRUE(eventually([&] { return client.run("CONFIG SET appendonly yes") == "OK"; }));
}

}  // namespace
}  // namespace aerie::test

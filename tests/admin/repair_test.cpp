#include <gtest/gtest.h>

#include <filesystem>

#include "admin/data/rdb_salvage.h"
#include "tests/admin/run_admin.h"

namespace aerie::test {
namespace {

class Repair : public testing::Test {
 protected:
  static std::string snapshot_of_ten_keys() {
    Words lines;
    for (char digit = '0'; digit <= '9'; ++digit)
      lines.push_back(std::string("RPUSH key:") + digit + " a b c");
    return snapshot_after(lines);
  }
  static std::string with_a_key_twice(std::string snapshot) {
    return snapshot.replace(snapshot.find("key:3"), 5, "key:4");
  }
  AdminReport repair_file(const std::string& name, const std::string& bytes) {
    write_file(folder.path(name), bytes);
    AdminReport report = run_admin({"repair", folder.path(name), "--into", into});
    EXPECT_EQ(read_file(folder.path(name)), bytes);
    return report;
  }
  void expect_each_server_to_answer(bool appendonly, const std::string& line, const Reply& expected) {
    for (const std::string& binary : loading_servers())
      EXPECT_EQ(ServerProcess(loading_from(into, binary, appendonly)).connect().run(line), expected)
          << binary;
  }

  TemporaryFolder folder;
  std::string into = folder.path("salvaged");
};

TEST_F(Repair, WritesNothingUnlessToldWhere) {
  const std::string torn = aof_of({"SET a 1"}) + "*2\r";
  write_file(folder.path("appendonly.aof"), torn);
  const AdminReport report = run_admin({"repair", folder.path("appendonly.aof")});
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.number("/bytes_dropped"), 3);
  EXPECT_EQ(read_file(folder.path("appendonly.aof")), torn);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Repair, KeepsTheKeysBeforeTheDamage) {
  const std::string snapshot = snapshot_of_ten_keys();
  const AdminReport report = repair_file("dump.rdb", snapshot.substr(0, snapshot.rfind("key:") + 7));
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.number("/keys_kept"), 9);
  expect_each_server_to_answer(false, "DBSIZE", 9);
}

TEST_F(Repair, LeavesOutAKeyThatDamageHasGivenAnothersName) {
  const AdminReport report = repair_file("dump.rdb", with_a_key_twice(snapshot_of_ten_keys()));
  EXPECT_EQ(report.count("warning", "1 key with the name of an earlier one"), 1) << report;
  expect_each_server_to_answer(false, "DBSIZE", 9);
}

TEST_F(Repair, FindsRepeatedKeysInSeveralPasses) {
  write_file(folder.path("dump.rdb"), with_a_key_twice(snapshot_of_ten_keys()));
  admin::OfflineServer server;
  const admin::DataFile file = admin::DataFiles::open(server.files(), folder.path("dump.rdb")).files[0];
  constexpr int ending_size = 9;
  EXPECT_EQ(admin::RdbSalvage(file, file.size - ending_size, 10, 3).repeated_keys(), 1U);
}

TEST_F(Repair, LeavesOutALibraryThatNoLongerLoads) {
  std::string snapshot = snapshot_after(
      {"SET a 1", R"x(FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)")x"});
  snapshot.replace(snapshot.find("function()"), 3, "???");
  EXPECT_EQ(repair_file("dump.rdb", snapshot).count("warning", "library"), 1);
  expect_each_server_to_answer(false, "GET a", "1");
}

TEST_F(Repair, KeepsOnlyWholeTransactionsAndNoLaterFile) {
  const std::string first =
      aof_of({"RPUSH l 1", "MULTI", "RPUSH l 2", "EXEC", "MULTI", "RPUSH l 3"}) + "junk";
  const std::string aof =
      write_aof_folder(folder, snapshot_after({"RPUSH l 0"}), {first, aof_of({"RPUSH l 4"})});
  const AdminReport report = run_admin({"repair", aof, "--into", into});
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.number("/commands_kept"), 4);
  EXPECT_EQ(report.count("warning", "2.incr.aof is left out"), 1);
  expect_each_server_to_answer(true, "LRANGE l 0 -1", array("0", "1", "2"));
}

TEST_F(Repair, SalvagesTheDamagedBaseOfAnAof) {
  const std::string snapshot = snapshot_of_ten_keys();
  const std::string aof =
      write_aof_folder(folder, snapshot.substr(0, snapshot.rfind("key:")), {aof_of({"SET later 1"})});
  EXPECT_EQ(run_admin({"repair", aof, "--into", into}).status, 0);
  expect_each_server_to_answer(true, "DBSIZE", 9);
}

TEST_F(Repair, SalvagesASingleAofWithAPreambleAndKeepsItPrivate) {
  using std::filesystem::perms;
  const std::string path = folder.path("appendonly.aof");
  write_file(path, "");
  std::filesystem::permissions(path, perms::owner_read | perms::owner_write);
  EXPECT_EQ(
      repair_file("appendonly.aof", snapshot_after({"SET a 1"}) + aof_of({"INCR a"}) + "*2\r\n$").status, 0);
  EXPECT_EQ(std::filesystem::status(into + "/appendonly.aof").permissions(),
            std::filesystem::status(path).permissions());
  expect_each_server_to_answer(true, "GET a", "2");
}

TEST_F(Repair, SaysSoIfNothingIsWhole) {
  EXPECT_EQ(repair_file("dump.rdb", "REDIS99").status, 1);
  EXPECT_FALSE(file_exists(into));
}

}  // namespace
}  // namespace aerie::test

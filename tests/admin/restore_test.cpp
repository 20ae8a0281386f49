#include <gtest/gtest.h>

#include "tests/admin/run_admin.h"

namespace aerie::test {
namespace {

class Restore : public testing::Test {
 protected:
  AdminReport restore(const std::string& aof, const std::string& option, const std::string& value) {
    return run_admin({"restore", aof, option, value, "--into", into}, {"TZ=EAST-2"});
  }
  std::string aof_with(const Words& lines) { return write_aof_folder(folder, "", {aof_of(lines)}); }
  void expect_list(const Reply& expected) {
    for (const std::string& binary : loading_servers())
      EXPECT_EQ(ServerProcess(loading_from(into, binary, true)).connect().run("LRANGE l 0 -1"), expected);
  }
  void expect_refusal(const AdminReport& report, std::string_view cause) {
    EXPECT_EQ(report.status, 1);
    EXPECT_EQ(report.count("problem", cause), 1) << report;
    EXPECT_FALSE(file_exists(into));
  }

  TemporaryFolder folder;
  std::string into = folder.path("restored");
};

TEST_F(Restore, UndoesAFlushallOnARunningServer) {
  for (const std::string& binary : loading_servers()) {
    const ServerProcess server({.binary = binary, .config = "appendonly yes\nappendfsync always"});
    RawClient client = server.connect();
    for (const char* line : {"RPUSH l 0", "FLUSHALL", "RPUSH l 1", "FLUSHALL", "RPUSH l 2"}) client.run(line);
    into = server.path("restored");
    const AdminReport report = restore(server.path("appendonlydir"), "--before-last", "flushall");
    EXPECT_EQ(report.status, 0) << report;
    expect_list(array("1"));
    server.connect().run("RPUSH l 3");
    EXPECT_EQ(client.run("LRANGE l 0 -1"), array("2", "3"));
  }
}

TEST_F(Restore, CutsBeforeTheWholeTransactionAndLeavesTheSource) {
  const Words lines{"RPUSH l 1", "MULTI", "RPUSH l 2", "DEL l", "EXEC", "DEL other"};
  const std::string aof = write_aof_folder(folder, "", {aof_of(lines), aof_of({"RPUSH l 3"})});
  EXPECT_EQ(restore(aof, "--before-last", "del l").number("/commands_kept"), 1);
  expect_list(array("1"));
  EXPECT_EQ(read_file(aof + "/appendonly.aof.1.incr.aof"), aof_of(lines));
}

TEST_F(Restore, KeepsAllOfTheSecondThatIsAskedForButNoHalfTransaction) {
  const std::string aof = aof_with({"#TS:3600", "RPUSH l \"\\r\\n#TS:9999\\r\\n\"", "#TS:3601", "LSET l 0 1",
                                    "MULTI", "RPUSH l 2", "#TS:3602", "RPUSH l 3", "EXEC"});
  const AdminReport report = restore(aof, "--to", "1970-01-01T03:00:01");
  EXPECT_EQ(report["/last_write_kept"], "1970-01-01T01:00:01Z") << report;
  expect_list(array("1"));
}

TEST_F(Restore, KeepsEveryWholeWriteForAMomentAfterTheLast) {
  const AdminReport report = restore(aof_with({"#TS:100", "RPUSH l 1", "MULTI", "RPUSH l 2"}), "--to", "200");
  EXPECT_EQ(report.count("warning", "every write is kept"), 1) << report;
  expect_list(array("1"));
}

TEST_F(Restore, AnExpiryThatWasLiftedInTimeLosesNothing) {
  const AdminReport report = restore(aof_with({"RPUSH l 1", "PEXPIREAT l 5000", "RPUSH l 2", "PERSIST l",
                                               "SET gone 1 PXAT 5000", "FLUSHALL"}),
                                     "--before-last", "FLUSHALL");
  EXPECT_EQ(report.count("warning", "2 in the restored data will have passed"), 1) << report;
  expect_list(array("1", "2"));
}

TEST_F(Restore, SaysWhyAMomentCannotBeHad) {
  expect_refusal(restore(aof_with({"SET a 1"}), "--to", "100"), "aof-timestamp-enabled");
  expect_refusal(restore(aof_with({"SET a 1", "#TS:200", "SET a 2"}), "--to", "100"), "the first timestamp");
  const Words increments{aof_of({"#TS:9000000000", "SET a 2"})};
  for (const std::string& base : {snapshot_after({}), aof_of({"#TS:200", "SET a 1"})})
    expect_refusal(restore(write_aof_folder(folder, base, increments), "--to", "100"), "base was written");
}

TEST_F(Restore, SaysSoIfTheCommandIsNotThereOrDamageMayHideIt) {
  expect_refusal(restore(aof_with({"SET FLUSHALL 1"}), "--before-last", "FLUSHALL"), "has no FLUSHALL");
  const std::string damaged = aof_of({"FLUSHALL"}) + "junk" + aof_of({"FLUSHALL"});
  expect_refusal(restore(write_aof_folder(folder, "", {damaged}), "--before-last", "FLUSHALL"),
                 "does not start");
}

TEST_F(Restore, RefusesAFolderThatIsNotEmptyOrIsInTheSource) {
  const std::string aof = aof_with({"SET a 1", "FLUSHALL"});
  for (const std::string& target : {folder.path(), aof + "/inner"}) {
    into = target;
    EXPECT_EQ(restore(aof, "--before-last", "FLUSHALL").status, 2) << target;
  }
  EXPECT_FALSE(file_exists(aof + "/inner"));
}

TEST_F(Restore, StartsTheServerWithEnoughDatabases) {
  for (const std::string line :
       {"SELECT 20", "MOVE a 20", "COPY a b REPLACE db 20", "SWAPDB 20 0", "SWAPDB 0 20"}) {
    into = folder.path(line);
    const AdminReport report = restore(aof_with({"SET a 1", line, "FLUSHALL"}), "--before-last", "FLUSHALL");
    EXPECT_EQ(report.count("warning", "database 20"), 1) << report;
    EXPECT_NE(report["/start_with"].find(" --databases 21 "), std::string::npos) << report;
  }
}

TEST_F(Restore, ReadsRenamedCommandsWhenToldOfThem) {
  const std::string aof = aof_with({"push l 1", "RPUSH l 2", "zap", "push l 3"});
  expect_refusal(restore(aof, "--before-last", "FLUSHALL"), "--rename-command");
  const auto run_with_renames = [&](const std::string& subcommand, const Words& options) {
    Words words{subcommand, "--rename-command", "FLUSHALL", "zap", "--rename-command", "RPUSH", "push", aof};
    words.insert(words.end(), options.begin(), options.end());
    return run_admin(words);
  };
  EXPECT_EQ(run_with_renames("check-data", {}).status, 0);
  EXPECT_EQ(run_with_renames("repair", {}).number("/commands_kept"), 4);
  for (const std::string name : {"FLUSHALL", "zap"}) {
    const AdminReport report =
        run_with_renames("restore", {"--before-last", name, "--into", folder.path(name)});
    EXPECT_EQ(report.number("/commands_kept"), 2) << report;
    EXPECT_EQ(report.count("warning", "same rename-command lines"), 1);
    EXPECT_EQ(report.output.find("push"), std::string::npos);
  }
}

}  // namespace
}  // namespace aerie::test

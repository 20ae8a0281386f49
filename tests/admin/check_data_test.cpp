#include <gtest/gtest.h>

#include <filesystem>

#include "admin/data/prefix_tally.h"
#include "tests/admin/run_admin.h"

namespace aerie::test {
namespace {

class CheckData : public testing::Test {
 protected:
  AdminReport check(const std::string& name, const std::string& bytes) {
    write_file(folder.path(name), bytes);
    return run_admin({"check-data", folder.path(name)});
  }

  TemporaryFolder folder;
};

TEST_F(CheckData, ReportsKeysByTypeAndPrefixAndTheBiggest) {
  const AdminReport report =
      check("dump.rdb", snapshot_after({"SET user:1 a", "SET user:2 b EX 1000", "SADD plain x", "SELECT 3",
                                        "RPUSH queue:big a b " + std::string(5000, 'x')}));
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.number("/keys"), 4);
  EXPECT_EQ(report.number("/keys_with_expiry"), 1);
  EXPECT_EQ(report["/keys_by_type/0/type"], "list");
  EXPECT_EQ(report["/keys_by_prefix/1/prefix"], "user:");
  EXPECT_EQ(report.number("/keys_by_prefix/1/keys"), 2);
  EXPECT_EQ(report["/biggest_keys/0/key"], "queue:big");
  EXPECT_EQ(report.number("/biggest_keys/0/length"), 3);
  EXPECT_EQ(report.number("/biggest_keys/0/db"), 3);
  EXPECT_NEAR(report.number("/biggest_keys/0/bytes"), 5020, 20);
}

TEST_F(CheckData, AnyBytesInAKeyOrPathLeaveTheOutputWhole) {
  const std::string name = "\xff\n.rdb";
  const std::string snapshot = snapshot_after({R"(SET "a\r\n\x00\xff\"\\" 1)"});
  const AdminReport report = check(name, snapshot.substr(0, snapshot.size() - 1));
  EXPECT_EQ(report["/biggest_keys/0/key"], R"(a\x0d\x0a\x00\xff"\\)");
  const std::string text = run_program({admin_binary(), "check-data", folder.path(name)}).output;
  EXPECT_NE(text.find("\\x0a.rdb, offset"), std::string::npos) << text;
  EXPECT_EQ(text.find('\r'), std::string::npos);
}

TEST_F(CheckData, CountsTheCommandsOfAnAofBesideTheKeysOfItsBase) {
  const std::string increment =
      aof_of({"SELECT 0", "#TS:1000", "SET job:1 a", "MULTI", "INCR job:2", "EXEC"});
  const AdminReport report =
      run_admin({"check-data", write_aof_folder(folder, snapshot_after({"SET a 1"}), {increment, ""})});
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.number("/keys"), 1);
  EXPECT_EQ(report.number("/commands"), 5);
  EXPECT_EQ(report["/first_timestamp"], "1970-01-01T00:16:40Z");
  EXPECT_EQ(report["/commands_by_prefix/0/prefix"], "job:");
  EXPECT_EQ(report.number("/commands_by_prefix/0/bytes"), std::ssize(aof_of({"SET job:1 a", "INCR job:2"})));
}

TEST_F(CheckData, NamesTheOffsetAndCauseOfDamageToAnAof) {
  const std::string sound = aof_of({"SET a 1"});
  const std::map<std::string, std::string> tails{{"does not start with '*'", "junk" + sound},
                                                 {"ends inside a command", sound.substr(0, 9)},
                                                 {"ends inside a transaction", aof_of({"MULTI", "SET b 1"})},
                                                 {"'NOSUCH' is unknown", aof_of({"NOSUCH a"})},
                                                 {"wrong number of arguments", aof_of({"SET a"})},
                                                 {"has no place", aof_of({"SHUTDOWN"})}};
  for (const auto& [cause, tail] : tails) {
    const AdminReport report = check("appendonly.aof", sound + tail);
    EXPECT_EQ(report.status, 1);
    EXPECT_EQ(report.count("problem", cause), 1) << report;
    EXPECT_NE(report.output.find("\"offset\": " + std::to_string(sound.size())), std::string::npos) << report;
  }
}

TEST_F(CheckData, FindsAnAlteredValueAMissingFileAndABadManifest) {
  std::string snapshot = snapshot_after({"SET a value"});
  snapshot[snapshot.find("value")] = 'V';
  EXPECT_EQ(check("dump.rdb", snapshot).count("problem", "checksum"), 1);

  const std::string aof = write_aof_folder(folder, "", {aof_of({"SET a 1"}), aof_of({"SET b 1"})});
  std::filesystem::remove(aof + "/appendonly.aof.2.incr.aof");
  EXPECT_EQ(run_admin({"check-data", aof}).count("problem", "missing"), 1);
  EXPECT_EQ(check("appendonlydir/appendonly.aof.manifest", "file\n").count("problem", "line 1"), 1);
}

TEST(PrefixTally, FindsAHeavyPrefixThatComesAfterTooManyOthers) {
  constexpr std::uint64_t light_keys = 3 * admin::PrefixTally::max_prefixes;
  admin::PrefixTally tally(":");
  for (std::uint64_t i = 0; i < light_keys; ++i) tally.add(std::to_string(i) + ":key", 1);
  for (int i = 0; i < 5; ++i) tally.add("heavy:key", 10);
  const admin::Table table = tally.table("prefixes", "keys", 1);
  ASSERT_EQ(table.rows.size(), 2U);
  EXPECT_EQ(std::get<admin::KeyName>(table.rows[0][2]).bytes, "heavy:");
  EXPECT_EQ(std::get<std::uint64_t>(table.rows[0][0]), 5U);
  EXPECT_EQ(std::get<std::uint64_t>(table.rows[1][0]), light_keys);
  EXPECT_FALSE(tally.is_exact());
}

}  // namespace
}  // namespace aerie::test

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/monitoring/key_prefix.h"
#include "tests/server/persistence/persistence_fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

class MemoryReports : public PersistenceTest {
 protected:
  // Lets the report take its slices.
  Reply ask(TestClient& asker, std::string_view line) {
    asker.send(line);
    finish_jobs();
    return asker.read();
  }
  Reply ask(std::string_view line) { return ask(client(), line); }

  static Lines column(const Reply& rows, std::string_view name) {
    Lines texts;
    for (const Reply& row : rows.elements()) texts.push_back(row.field(name).text());
    return texts;
  }
  void set(const std::string& key, std::size_t size) { call({"SET", key, std::string(size, 'x')}); }

  // By a walk over all keys.
  void expect_true_sizes(std::size_t count) {
    std::vector<std::int64_t> expected;
    for (int db = 0; db < 3; ++db) {
      core().dataset.database(db).for_each([&](const store::Entry& entry) {
        expected.push_back(static_cast<std::int64_t>(memory_usage_of(entry)));
      });
    }
    std::ranges::sort(expected, std::greater());
    expected.resize(std::min(count, expected.size()));
    std::vector<std::int64_t> reported;
    const Reply reply = ask("MEMORY TOPKEYS COUNT " + std::to_string(count));
    for (const Reply& row : reply.elements()) reported.push_back(row.field("bytes").integer());
    ASSERT_EQ(reported, expected);
  }

  std::map<std::string, Reply> prefixes(TestClient& asker) {
    std::map<std::string, Reply> rows;
    const Reply reply = ask(asker, "MEMORY PREFIXES COUNT 100");
    for (const Reply& row : reply.field("prefixes").elements()) rows.emplace(row.field("prefix").text(), row);
    return rows;
  }

  Random random{1};
};

TEST_F(MemoryReports, TopKeysGivesTypeLengthAndBytes) {
  EXPECT_EQ(run("MEMORY TOPKEYS"), array());
  set("small", 1);
  set("medium", 200);
  run("SELECT 2");
  call({"RPUSH", "list", std::string(5000, 'a'), "b"});
  const Reply top = run("MEMORY TOPKEYS COUNT 2");
  EXPECT_EQ(column(top, "key"), (Lines{"list", "medium"}));
  EXPECT_EQ(top[0],
            array("key", "list", "db", 2, "type", "list", "length", 2, "bytes", run("MEMORY USAGE list")));
  for (const char* line : {"MEMORY TOPKEYS COUNT 0", "MEMORY TOPKEYS COUNT 1001", "MEMORY PREFIXES 1"})
    EXPECT_TRUE(run(line).is_error("ERR")) << line;
}

TEST_F(MemoryReports, TopKeysFindsAKeyThatBecameBigByAnyPath) {
  fill("small", 6000);
  run("SET grown a");
  run("SETRANGE grown 900000 a");
  run("HSET hash field a");
  call({"HSET", "hash", "field", std::string(600'000, 'a')});
  set("old-name", 400'000);
  run("RENAME old-name renamed");
  set("source", 200'000);
  run("COPY source copied DB 1");
  run("SETRANGE moved 100000 a");
  run("MOVE moved 2");
  call({"RESTORE", "restored", "0", run("DUMP source").text()});
  run("SETRANGE restored 300000 a");
  run("DEL source");
  const std::string long_name(50'000, 'k');
  set(long_name, 1);
  run("BF.RESERVE filter 0.01 10000");
  run("SWAPDB 0 1");
  const Lines expected{"grown", "hash", "renamed", "restored", "copied", "moved", long_name, "filter"};
  EXPECT_EQ(column(run("MEMORY TOPKEYS COUNT 8"), "key"), expected);
  EXPECT_EQ(run("MEMORY TOPKEYS")[0].field("db"), 1);

  run("SAVE");
  start_on(disk());
  EXPECT_EQ(column(run("MEMORY TOPKEYS COUNT 8"), "key"), expected);
  run("FLUSHALL");
  EXPECT_EQ(run("MEMORY TOPKEYS"), array());
}

TEST_F(MemoryReports, TopKeysStaysTrueWhileKeysComeAndGo) {
  for (int round = 0; round < 6; ++round) {
    for (int left = 2500; left > 0; --left) {
      const std::string key = "key" + std::to_string(random.below(5000));
      if (random.one_in(100)) run("SELECT " + std::to_string(random.below(2)));
      switch (random.below(8)) {
        case 0: call({"DEL", key}); break;
        case 1: call({"APPEND", key, std::string(1100 + random.below(3000), 'a')}); break;
        case 2: call({"RENAME", key, key + "0"}); break;
        default: set(key, 1100 + random.below(2000));
      }
    }
    if (round == 3) run("FLUSHDB");
    ASSERT_NO_FATAL_FAILURE(expect_true_sizes(round % 2 == 0 ? 10 : 1000));
  }
}

TEST_F(MemoryReports, TopKeysWalksTheKeysOnceTheListedOnesHaveGone) {
  fill("small", 6000);
  for (int index = 0; index < 2100; ++index) set("big" + std::to_string(index), 4000);
  set("runner-up", 2000);
  run("RM 0 MATCH big* COUNT 100000");

  TestClient leaver = connect();
  leaver.send("MEMORY TOPKEYS");
  EXPECT_TRUE(leaver.is_waiting());
  leaver.disconnect();
  EXPECT_EQ(column(ask("MEMORY TOPKEYS COUNT 1"), "key"), Lines{"runner-up"});
  EXPECT_EQ(column(run("MEMORY TOPKEYS COUNT 1"), "key"), Lines{"runner-up"});
}

TEST(KeyPrefix, NumbersAndIdsAreFolded) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"user:1042:cart", "user:*:cart"},
      {"key123", "key*"},
      {"{user:7}:feed", "{user:*}:feed"},
      {"job:550e8400-e29b-41d4-a716-446655440000:log", "job:*:log"},
      {"job:550e8400-abcd-41d4-aaaa-446655440000", "job:*"},
      {"sess_a8f3b2c1d4", "sess_*"},
      {"task-meta-550e8400-abcd-41d4-aaaa-446655440000", "task-meta-*"},
      {"img/550e8400-abcd-41d4-aaaa-446655440000.jpg", "img/*.jpg"},
      {"sess:-Xk_9fQ-bZ2_pLm4Rt", "sess:*"},
      {"token:aB3+xY/9Qk7Zp1==:owner", "token:*:owner"},
      {"api/v2/getUserProfile/7", "api/v*/getUserProfile/*"},
      {"oauth2token:5", "oauth*token:*"},
      {"rate:2001:db8:85a3::8a2e:face:count", "rate:*:count"},
      {"login_attempts_ann.lee@example.org", "login_attempts_*"},
      {"bin:ab,\xff\xfe:c", "bin:*"},
      {"caf\xc3\xa9:12", "caf\xc3\xa9:*"},
      {"token:x7Kq9ZpT", "token:*"},
      {"hits:2026-01-31:10.0.0.7", "hits:*:*"},
      {"mail:ann@example.org:seen", "mail:*:seen"},
      {"cache/face/decade", "cache/face/decade"},
      {"blob:a\r\n:b", "blob:*"},
      {"long:" + std::string(500, 'a'), "long:*"},
      {"", ""}};
  for (const auto& [key, expected] : cases) {
    std::string prefix = "earlier";
    fold_key(key, prefix);
    EXPECT_EQ(prefix, expected) << key;
  }
}

TEST_F(MemoryReports, PrefixesOfFewKeysAreExact) {
  run("MSET user:1:cart a user:22:cart b user:333:cart c");
  run("SET user:4:cart d EX 100");
  std::int64_t bytes = 0;
  for (const std::string& key : run("KEYS *").strings()) bytes += call({"MEMORY", "USAGE", key}).integer();
  use_resp3();
  EXPECT_EQ(run("MEMORY PREFIXES"), array("keys", 4, "sampled", 4, "prefixes",
                                          array(array("prefix", "user:*:cart", "keys", 4, "bytes", bytes,
                                                      "no-expiry-percent", 75.0, "error-percent", 0.0))));
}

TEST_F(MemoryReports, NamesAreFoldedWhereTheyAreMany) {
  for (int index = 0; index < 9000; ++index) {
    std::string name;
    while (name.size() < 10) name.push_back(static_cast<char>('a' + random.below(26)));
    set(index % 3 == 0 ? "app:page:" + name : "user:" + name + ":cart", 1);
  }
  const auto rows = prefixes(client());
  EXPECT_NEAR(static_cast<double>(rows.at("user:*:cart").field("keys").integer()), 6000, 60);
  EXPECT_NEAR(static_cast<double>(rows.at("app:page:*").field("keys").integer()), 3000, 30);
}

TEST_F(MemoryReports, SoAreTenantsThatEachHaveAFewKeys) {
  for (int tenant = 0; tenant < 1500; ++tenant) {
    std::string name;
    while (name.size() < 10) name.push_back(static_cast<char>('a' + random.below(26)));
    call({"MSET", "app:" + name + ":order:1", "a", "app:" + name + ":order:2", "b"});
  }
  EXPECT_NEAR(static_cast<double>(prefixes(client()).at("app:*:order:*").field("keys").integer()), 3000, 30);
}

TEST_F(MemoryReports, ASurveyFollowsADatabaseThatIsSwappedAndSkipsEmptyOnes) {
  restart("databases 10000");
  set("key1", 1);
  EXPECT_EQ(run("MEMORY PREFIXES").field("keys"), 1);
  fill("key", 5000);
  for (const char* line : {"SWAPDB 0 7", "SWAPDB 7 2"}) {
    TestClient asker = connect();
    asker.send("MEMORY PREFIXES");
    run(line);
    finish_jobs();
    EXPECT_EQ(asker.read().field("keys"), 5000);
  }
}

TEST_F(MemoryReports, ASampleIsNotMisledByAFewHugeKeys) {
  // Straight into the store, since commands would take too long.
  store::Database& database = core().dataset.database_to_save(0);
  for (int index = 0; index < 240'000; ++index) {
    const std::string key = (index % 4 == 0 ? "a:" : "b:") + std::to_string(index);
    store::KeyHandle handle(database, key);
    handle.begin_change();
    handle.put_string("text");
  }
  for (const char* key : {"huge:1", "huge:2", "huge:3"}) set(key, 3'000'000);
  const Reply reply = ask("MEMORY PREFIXES");
  EXPECT_LT(reply.field("sampled").integer(), 220'000);
  const Reply& rows = reply.field("prefixes");
  ASSERT_EQ(column(rows, "prefix"), (Lines{"huge:*", "b:*", "a:*"}));
  EXPECT_EQ(rows[0].field("bytes"), 3 * run("MEMORY USAGE huge:1").integer());
  EXPECT_NEAR(static_cast<double>(rows[1].field("keys").integer()), 180'000, 9000);
  EXPECT_NEAR(static_cast<double>(rows[2].field("keys").integer()), 60'000, 3000);
  EXPECT_GT(std::stod(rows[2].field("error-percent").text()), 0);
}

TEST_F(MemoryReports, OnlyTheClientThatAsksWaits) {
  fill("key", 5000);
  TestClient asker = connect();
  asker.send("MEMORY PREFIXES");
  ASSERT_TRUE(asker.is_waiting());
  EXPECT_TRUE(
      run("EVAL \"return redis.call('MEMORY', 'PREFIXES')\" 0").is_error("ERR MEMORY PREFIXES has too many"));
  // The report must not end its next wait.
  EXPECT_EQ(call({"CLIENT", "UNBLOCK", std::to_string(asker.session().id), "ERROR"}), 1);
  EXPECT_TRUE(asker.read().is_error("UNBLOCKED"));
  asker.send("BLPOP queue 0");
  EXPECT_EQ(ask("MEMORY PREFIXES").field("keys"), 5000);
  EXPECT_TRUE(asker.is_waiting());

  std::vector<TestClient> crowd;
  while (crowd.size() < SlicedReports::max_waiting) crowd.emplace_back(connect()).send("MEMORY PREFIXES");
  EXPECT_TRUE(run("MEMORY PREFIXES").is_error("ERR too many clients"));
  run("FLUSHALL");
  finish_jobs();
  for (TestClient& one : crowd) EXPECT_FALSE(one.read().is_error());
}

TEST_F(MemoryReports, TheDoctorNamesTheKeyAndThePrefix) {
  set("odd\r\nname", 2'000'000);
  for (int index = 0; index < 30; ++index) set("page:" + std::to_string(index), 100'000);
  const Reply text = ask("MEMORY DOCTOR");
  EXPECT_TRUE(text.contains(R"(The biggest key is "odd\r\nname" in database 0)")) << text;
  EXPECT_TRUE(text.contains(R"(The prefix "page:*" has 6)")) << text;
  EXPECT_TRUE(text.contains("in 30 keys, 100% of them with no expiry")) << text;
}

TEST_F(MemoryReports, AUserSeesOnlyKeysThatItMayRead) {
  for (const char* key : {"secret:1", "secret:2", "written:1"}) set(key, 2'000'000);
  set("mine:1", 5000);
  run("SELECT 1");
  set("mine:elsewhere", 2'000'000);
  run("GET mine:elsewhere");
  run("ACL SETUSER ann on nopass %R~mine:* %W~written:* db=0 +@all");
  TestClient ann = connect();
  ann.run("AUTH ann any");
  EXPECT_EQ(column(ask(ann, "MEMORY TOPKEYS"), "key"), Lines{"mine:1"});
  const auto rows = prefixes(ann);
  EXPECT_TRUE(rows.size() == 1 && rows.contains("mine:*"));
  EXPECT_FALSE(ask(ann, "MEMORY DOCTOR").contains(":"));
  EXPECT_EQ(ann.run("COMMANDLOG GET 1 LARGE-REPLY")[0][3], array("GET", "(redacted)"));
  EXPECT_EQ(run("COMMANDLOG GET 1 LARGE-REPLY")[0][3], array("GET", "mine:elsewhere"));
}

}  // namespace
}  // namespace aerie::test

// What the family of arrays cannot compare with the real Redis: payloads, files and arbitrary patterns.
#include <gtest/gtest.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/replication.h"

namespace aerie::test {
namespace {

class ArraysWithRedis : public testing::Test {
 protected:
  void SetUp() override {
    const std::string binary = redis_binary();
    if (binary.empty()) return;
    redis.emplace(
        ServerOptions{.binary = binary, .config = prompt_replication + "sanitize-dump-payload yes"});
    theirs = redis->connect();
  }

  // Each of Redis's kinds of element, and each state of the cursor.
  static void fill(RawClient& client) {
    client.run(
        "ARSET small 3 '' 7 -2305843009213693952 9223372036854775807 1.5 -0.0 100.0 0.1 short 'not so "
        "short'");
    client.run("ARRING ring 3 a b c d");
    client.run("ARMSET far 0 first 18446744073709551614 last");
    client.run("ARSEEK far 18446744073709551615");
    Random random(1);
    std::vector<std::string> words{"ARMSET", "big"};
    for (int count = 0; count < 6000; ++count) {
      const std::string number = std::to_string(static_cast<std::int64_t>(random.next()) >> random.below(64));
      const std::array texts{number, number + "." + std::to_string(random.below(100'000)),
                             random.bytes(random.below(12)), std::string(random.below(200), 'x')};
      words.push_back(std::to_string(random.one_in(2) ? random.below(5000) : random.next() >> 1));
      words.push_back(random.pick(texts));
    }
    client.call(words);
    client.run("ARSEEK big 77");
  }
  static std::vector<Reply> content_of(RawClient& client) {
    std::vector<Reply> content;
    for (const std::string key : keys) {
      content.push_back(client.call({"ARSCAN", key, "0", "18446744073709551614"}));
      content.push_back(client.call({"ARNEXT", key}));
      EXPECT_GT(client.call({"ARCOUNT", key}).integer(), 0) << key;
    }
    return content;
  }
  static void copy_all(RawClient& from, RawClient& to) {
    for (const std::string key : keys)
      EXPECT_EQ(to.call({"RESTORE", key, "0", from.call({"DUMP", key}).text(), "REPLACE"}), "OK") << key;
  }

  static constexpr std::array keys{"small", "ring", "far", "big"};
  std::optional<ServerProcess> redis;
  ServerProcess aerie;
  RawClient ours = aerie.connect();
  RawClient theirs{Socket()};
};

TEST_F(ArraysWithRedis, PayloadsGoBothWays) {
  fill(theirs);
  const std::vector<Reply> expected = content_of(theirs);
  const Reply payload = theirs.run("DUMP big");
  copy_all(theirs, ours);
  EXPECT_TRUE(content_of(ours) == expected);
  copy_all(ours, theirs);
  EXPECT_TRUE(content_of(theirs) == expected);
  // Redis has packed each element as it had before.
  EXPECT_TRUE(theirs.run("DUMP big") == payload);
}

TEST_F(ArraysWithRedis, SnapshotsGoBothWays) {
  fill(theirs);
  const std::vector<Reply> expected = content_of(theirs);
  const auto hand_over = [](ServerProcess& from, ServerProcess& to) {
    EXPECT_EQ(from.connect().run("SAVE"), "OK");
    to.stop();
    write_file(to.path("dump.rdb"), read_file(from.path("dump.rdb")));
    to.start();
    return to.connect();
  };
  ours = hand_over(*redis, aerie);
  EXPECT_TRUE(content_of(ours) == expected);
  theirs = hand_over(aerie, *redis);
  EXPECT_TRUE(content_of(theirs) == expected);
}

TEST_F(ArraysWithRedis, RedisFollowsAsAReplica) {
  fill(ours);
  theirs.run(replicaof(aerie.port()));
  ASSERT_TRUE(link_comes_up(theirs));
  for (const char* line : {"ARRING ring 5 e", "ARINSERT big x", "ARDELRANGE big 100 3000"}) ours.run(line);
  ASSERT_TRUE(catches_up(theirs, ours));
  EXPECT_TRUE(content_of(theirs) == content_of(ours));
}

TEST_F(ArraysWithRedis, RegularExpressionsMeanTheSame) {
  Random random(2);
  const auto join = [&](const auto& pieces, std::size_t count) {
    std::string text;
    while (count-- > 0) text += random.pick(pieces);
    return text;
  };
  constexpr std::array letters{"a", "b", "A", "B", "1", " ", "\n", "-", "\\", "]", "\xc3", "\xe3"};
  constexpr std::array pieces{"a",   "b",     "A",     "B",     "1",           ".",     "\xe3", "(a|B)",
                              "(",   ")",     "|",     "a*",    "b+",          ".?",    "b{2}", "a{,1}",
                              "[",   "[^a]",  "[a-b]", "[]\\]", "[A-]",        "\\d",   "\\W",  "\\s",
                              "\\n", "\\x41", "\\-",   "a*?",   "[[:upper:]]", "(?i:b)"};
  for (int index = 0; index < 100; ++index) {
    const std::vector<std::string> words{"ARINSERT", "a", join(letters, random.below(6))};
    ASSERT_EQ(ours.call(words), theirs.call(words));
  }
  for (int round = 0; round < 1500; ++round) {
    const std::string pattern =
        (random.one_in(3) ? "^" : "") + join(pieces, 1 + random.below(4)) + (random.one_in(3) ? "$" : "");
    // Redis folds an escaped letter in some patterns and not in others.
    const bool ignores_case = random.one_in(3) && pattern.find("\\x") == std::string::npos;
    const std::vector<std::string> words{
        "ARGREP", "a", "-", "+", "RE", pattern, ignores_case ? "NOCASE" : "OR"};
    EXPECT_EQ(ours.call(words), theirs.call(words)) << pattern << " " << words.back();
  }
}

// As for any other data of version 14: the replica refuses the whole file, and so never holds a part of the
// data.
TEST(ArraysWithValkey, AReplicaSyncsOnlyWhileThereIsNoArray) {
  const std::string binary = valkey_binary();
  if (binary.empty()) return;
  const ServerProcess aerie;
  const ServerProcess valkey({.binary = binary});
  RawClient primary = aerie.connect();
  RawClient replica = valkey.connect();
  primary.run("SET other 1");
  primary.run("ARSET a 0 x");
  replica.run(replicaof(aerie.port()));
  ASSERT_TRUE(eventually([&] { return valkey.logged("RDB format version 14"); })) << valkey.log();
  EXPECT_EQ(replica.info("master_link_status"), "down");
  primary.run("DEL a");
  ASSERT_TRUE(link_comes_up(replica));
  EXPECT_EQ(replica.run("GET other"), "1");
}

}  // namespace
}  // namespace aerie::test

#include <algorithm>
#include <string>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

class Hashes : public ServerTest {
 protected:
  std::string in_ms(std::int64_t milliseconds) const { return std::to_string(now_ms() + milliseconds); }

  // Fields f0, f1... of value 5, which fall due in that order, and have all expired.
  void add_expired(int count) {
    for (int number = 0; number < count; ++number)
      run("HSETEX h PX " + std::to_string(1 + number) + " FIELDS 1 f" + std::to_string(number) + " 5");
    advance(std::chrono::milliseconds(count + 1));
  }
};

TEST_F(Hashes, KeepInsertionOrderAndGoWithTheirLastField) {
  EXPECT_EQ(run("HSET h b 1 a 2 b 3"), 2);
  EXPECT_EQ(run("HSETNX h a 9"), 0);
  EXPECT_EQ(run("HGETALL h"), array("b", "3", "a", "2"));
  EXPECT_EQ(run("HSCAN h 0 MATCH a NOVALUES"), array("0", array("a")));
  events();
  EXPECT_EQ(run("HDEL h a b c"), 2);
  EXPECT_EQ(events(), (Lines{"hdel h", "del h"}));
}

TEST_F(Hashes, AFailedIncrementChangesNothing) {
  run("HSET h n 9223372036854775807 text x");
  EXPECT_EQ(run("HINCRBY h n 1"), error("ERR increment or decrement would overflow"));
  EXPECT_EQ(run("HINCRBYFLOAT h text 1"), error("ERR hash value is not a float"));
  EXPECT_EQ(run("HINCRBYFLOAT other f inf"), error("ERR value is NaN or Infinity"));
  EXPECT_EQ(run("HVALS h"), array("9223372036854775807", "x"));
  EXPECT_EQ(run("DBSIZE"), 1);
}

TEST_F(Hashes, IncrementsKeepAnExpiryTimeAndSettingClearsIt) {
  run("HSETEX h PX 1500 FIELDS 3 a 1 b 1 c 1");
  run("HINCRBY h a 1");
  run("HINCRBYFLOAT h b 0.5");
  run("HSET h c 2");
  EXPECT_EQ(run("HTTL h FIELDS 4 a b c d"), array(2, 2, -1, -2));
  EXPECT_EQ(run("HPEXPIRE h 1000 GT FIELDS 2 a c"), array(0, 0));
  EXPECT_EQ(run("HPEXPIRE h 1000 FIELDS 2 a c LT"), array(1, 1));
}

TEST_F(Hashes, ArePropagatedAsTheOldestCommands) {
  run("HSET h a 1 b 2 c 3 d 4");
  propagated();
  run("HEXPIRE h 1 FIELDS 2 a z");
  run("HGETEX h PERSIST FIELDS 2 a b");
  run("HGETDEL h FIELDS 2 z b");
  run("HGETEX h PX 0 FIELDS 1 c");
  run("HINCRBYFLOAT h d 0.5");
  run("HSETEX h FNX FIELDS 1 a 1");
  const std::string expire_a = "HPEXPIREAT h " + in_ms(1000) + " FIELDS 1 a";
  EXPECT_EQ(propagated(), (Lines{expire_a, "HPERSIST h FIELDS 1 a", "HDEL h b", "HDEL h c", "HSET h d 4.5"}));
  for (const char* line : {"HSETEX h FXX EX 1 FIELDS 1 a 7", "HSETEX h KEEPTTL FIELDS 1 a 7"}) {
    run(line);
    EXPECT_EQ(propagated(), (Lines{"MULTI", "HSET h a 7", expire_a, "EXEC"}));
  }
}

TEST_F(Hashes, CronRemovesDueFieldsWhereverTheKeyHasMoved) {
  run("HSETEX old PX 100 FIELDS 1 a 1");
  run("HSETEX old PX 900 FIELDS 1 b 1");
  run("RENAME old h");
  run("COPY h copy DB 1");
  advance(101ms);
  cron();
  EXPECT_EQ(core().counters.expired_subkeys, 2);
  run("DEL h");
  events();
  propagated();
  advance(800ms);
  cron();
  EXPECT_EQ(events(), (Lines{"hexpired copy", "del copy"}));
  EXPECT_EQ(propagated(), Lines{"HDEL copy b"});
}

TEST_F(Hashes, ExpiredFieldsAreHiddenWhereTheyMayNotBeRemoved) {
  run("HSET h live 1");
  add_expired(3);
  propagated();
  // The fixture's replica never dials.
  for (const auto& [begin, end] : {std::pair("REPLICAOF 127.0.0.1 1", "REPLICAOF NO ONE"),
                                   std::pair("CLIENT PAUSE 1000 WRITE", "CLIENT UNPAUSE")}) {
    ASSERT_EQ(run(begin), "OK");
    EXPECT_EQ(run("HGETALL h"), array("live", "1"));
    EXPECT_EQ(run("HMGET h f0 live"), array(nil, "1"));
    EXPECT_EQ(run("HTTL h FIELDS 1 f0"), array(-2));
    EXPECT_EQ(run("HRANDFIELD h -2"), array("live", "live"));
    EXPECT_EQ(run("HLEN h"), 1);
    cron();
    ASSERT_EQ(run(end), "OK");
  }
  EXPECT_EQ(propagated(), Lines{});
}

TEST_F(Hashes, ACommandRemovesOnlyABatchOfManyExpiredFieldsAndServesNone) {
  run("HSET h live 1");
  add_expired(3000);
  EXPECT_EQ(run("HGET h f2999"), nil);
  EXPECT_LT(core().counters.expired_subkeys, 200);
  EXPECT_EQ(run("HKEYS h"), array("live"));
  EXPECT_EQ(run("HLEN h"), 1);
  EXPECT_EQ(run("HRANDFIELD h"), "live");
  EXPECT_EQ(run("HINCRBY h f2999 1"), 1);
  EXPECT_EQ(run("HSETNX h f2998 1"), 1);
  EXPECT_EQ(run("HSET h live 1 f2997 1"), 1);
  EXPECT_EQ(run("HDEL h f2996"), 0);
  EXPECT_EQ(run("HPERSIST h FIELDS 1 f2995"), array(-2));
  EXPECT_EQ(run("HSETEX h FXX FIELDS 1 f2994 1"), 0);
  cron();
  EXPECT_EQ(core().counters.expired_subkeys, 3000);
  EXPECT_EQ(run("HLEN h"), 4);
}

TEST_F(Hashes, NoFieldExpiresUnderItsNewKeyBeforeTheHashIsPropagatedThere) {
  for (const std::string command : {"RENAME h g", "COPY h g", "MOVE h 1"}) {
    run("FLUSHALL");
    add_expired(1000);
    propagated();
    run(command);
    const Lines lines = propagated();
    ASSERT_EQ(lines.size(), 4) << command;
    EXPECT_TRUE(lines[1].starts_with("HDEL h "));
    EXPECT_EQ(lines[2], command);
  }
}

TEST_F(Hashes, AKeyThatACommandHasFoundDoesNotExpireUnderIt) {
  for (const std::string command : {"SET h v XX", "SET h v KEEPTTL"}) {
    run("FLUSHALL");
    run("HSETEX h PX 1 FIELDS 1 long " + std::string(100, 'x'));
    add_expired(200);
    propagated();
    EXPECT_EQ(run(command), "OK");
    const Lines lines = propagated();
    ASSERT_EQ(lines.size(), 4) << command;
    EXPECT_LT(std::ranges::count(lines[1], ' '), 200) << "Some fields stay, and so does the key";
    EXPECT_EQ(lines[2], command);
  }
}

TEST_F(Hashes, SortPropagatesWhatItHasStoredOfFieldsThatMayBeHidden) {
  add_expired(1000);
  run("RPUSH names h");
  configure("replica-read-only", "no");
  run("REPLICAOF 127.0.0.1 1");
  propagated();
  run("SORT names BY nosort GET *->f999 STORE out");
  EXPECT_EQ(propagated(), (Lines{"MULTI", "DEL out", "RPUSH out ", "EXEC"}));
}

TEST_F(Hashes, AWriteThatExpiresTheLastFieldMakesANewKey) {
  configure("hash-max-listpack-entries", "0");
  run("HSET h f0 1");
  run("EXPIRE h 1000");
  add_expired(129);
  events();
  EXPECT_EQ(run("HINCRBY h f128 1"), 1);
  EXPECT_EQ(events(), (Lines{"hexpired h", "hexpired h", "del h", "hincrby h"}));
  EXPECT_EQ(run("TTL h"), -1);
}

}  // namespace
}  // namespace aerie::test

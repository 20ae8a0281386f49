#include <gtest/gtest.h>

#include <string>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class Migrate : public testing::Test {
 protected:
  Reply migrate(const std::string& rest) {
    return source.run("MIGRATE 127.0.0.1 " + std::to_string(target_server.port()) + ' ' + rest);
  }

  ServerProcess source_server{{.config = "enable-debug-command yes"}};
  ServerProcess target_server;
  RawClient source = source_server.connect();
  RawClient target = target_server.connect();
};

TEST_F(Migrate, MovesOrCopiesKeysWithTheirExpiryOverOneConnection) {
  source.run("SET a 1 EX 1000");
  source.run("SETRANGE b 5000000 x");
  source.run("CONFIG SET rdbcompression no");
  EXPECT_EQ(migrate("missing 0 5000"), "NOKEY");
  EXPECT_EQ(migrate("a 3 5000 COPY"), "OK");
  const std::string connections = target.info("total_connections_received");
  EXPECT_EQ(migrate("\"\" 0 5000 KEYS a missing b"), "OK");
  EXPECT_EQ(target.info("total_connections_received"), connections);
  EXPECT_EQ(source.info("migrate_cached_sockets"), "1");
  EXPECT_EQ(source.run("DBSIZE"), 0);
  EXPECT_EQ(target.run("STRLEN b"), 5000001);
  EXPECT_GT(target.run("TTL a").integer(), 900);
  target.run("SELECT 3");
  EXPECT_EQ(target.run("KEYS *"), array("a"));
}

TEST_F(Migrate, TakesAHashOfMoreExpiredFieldsThanGoAtOnce) {
  std::string fields = "long " + std::string(100, 'x');
  for (int count = 1; count < 200; ++count) fields += " f" + std::to_string(count) + " v";
  source.run("DEBUG SET-ACTIVE-EXPIRE 0");
  source.run("HSETEX h PX 1 FIELDS 200 " + fields);
  source.run("DEBUG SLEEP 0.01");
  EXPECT_EQ(migrate("h 0 5000"), "OK");
  EXPECT_EQ(source.run("DBSIZE"), 0);
  EXPECT_EQ(target.run("HLEN h"), 0);
}

TEST_F(Migrate, RemovesOnlyTheKeysThatTheTargetTook) {
  source.run("MSET a 1 b 2 c 3");
  target.run("SET b theirs");
  EXPECT_EQ(migrate("\"\" 0 5000 KEYS a b c"),
            error("ERR Target instance replied with error: BUSYKEY Target key name already exists."));
  EXPECT_EQ(source.run("KEYS *"), array("b"));
  EXPECT_EQ(migrate("b 0 5000 REPLACE"), "OK");
  EXPECT_EQ(target.run("MGET a b c"), array("1", "2", "3"));
}

TEST_F(Migrate, SendsNothingAfterARefusedPasswordOrDatabase) {
  source.run("MSET a 1 b 2");
  EXPECT_TRUE(migrate("a 99 5000").contains("DB index is out of range"));
  target.run("CONFIG SET requirepass keys");
  EXPECT_TRUE(migrate("a 0 5000 AUTH wrong").contains("WRONGPASS"));
  EXPECT_EQ(target.run("DBSIZE"), 0);
  EXPECT_EQ(migrate("a 0 5000 AUTH keys"), "OK");
  EXPECT_EQ(migrate("b 0 5000 AUTH2 default keys"), "OK");
  EXPECT_EQ(target.run("DBSIZE"), 2);
}

TEST_F(Migrate, KeepsTheKeyIfTheTargetIsSilentOrGoneAndConnectsAgainLater) {
  source.run("SET a 1");
  EXPECT_EQ(migrate("a 0 5000 COPY"), "OK");
  target_server.restart();
  EXPECT_EQ(migrate("a 0 5000 COPY"), "OK");
  target_server.process().signal(SIGSTOP);
  EXPECT_EQ(migrate("a 0 50 REPLACE"), error("IOERR error or timeout reading to target instance"));
  target_server.process().signal(SIGCONT);
  EXPECT_EQ(source.info("migrate_cached_sockets"), "0");
  target_server.stop();
  EXPECT_TRUE(migrate("a 0 5000").is_error("IOERR"));
  EXPECT_EQ(source.run("GET a"), "1");
}

}  // namespace
}  // namespace aerie::test

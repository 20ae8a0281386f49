// Aerie as a replica, mostly of a primary that the test plays.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "protocol/request_writer.h"
#include "protocol/words.h"
#include "tests/integration/replication/rig.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

const std::string stream_id(40, 'a');
const std::string end_mark(40, 'm');

std::string commands(std::initializer_list<std::string_view> lines) {
  std::string bytes;
  for (const std::string_view line : lines) {
    const std::vector<std::string> words = protocol::split_words(line).value();
    protocol::append_command(bytes, words);
  }
  return bytes;
}

class PlayedPrimary : public testing::Test {
 protected:
  PlayedPrimary() {
    replica.run("SET theirs 1");
    replica.run("SAVE");
    snapshot = read_file(replica.server.path("dump.rdb"));
    replica.run("RENAME theirs mine");
    replica.run(replicaof(acceptor.port()));
  }

  // Takes the replica's next connection, and gives its PSYNC.
  Reply greet() {
    link = RawClient(acceptor.accept());
    for (greeting.clear();; link.send_raw("+OK\r\n")) {
      const Reply request = link.read();
      if (request[0] == "PSYNC") return request;
      greeting.push_back(request);
    }
  }
  void offer_copy() { link.send_raw("\n+FULLRESYNC " + stream_id + " 100\r\n\n"); }
  void synchronize() {
    greet();
    offer_copy();
    link.send_raw("$" + std::to_string(snapshot.size()) + "\r\n" + snapshot);
    ASSERT_EQ(link.read(), array("REPLCONF", "ACK", "100"));
  }
  void apply(const std::string& bytes) {
    const auto offset = replica.client.info_number("slave_repl_offset") + std::ssize(bytes);
    link.send_raw(bytes);
    ASSERT_TRUE(replica.shows("slave_repl_offset", std::to_string(offset)));
  }

  Acceptor acceptor;
  Node replica;
  RawClient link{Socket()};
  std::vector<Reply> greeting;
  std::string snapshot;
};

TEST_F(PlayedPrimary, TheReplicaIntroducesItselfAndTakesAMarkedCopyInAnyPieces) {
  EXPECT_EQ(greet(), array("PSYNC", "?", "-1"));
  EXPECT_EQ(Reply(greeting),
            array(array("PING"), array("REPLCONF", "listening-port", std::to_string(replica.server.port())),
                  array("REPLCONF", "capa", "eof", "capa", "psync2"), array("REPLCONF", "version", "9.0.0")));
  offer_copy();
  const std::string transfer = "$EOF:" + end_mark + "\r\n" + snapshot + end_mark;
  for (std::size_t at = 0; at < transfer.size(); at += 7) {
    link.send_raw(transfer.substr(at, 7));
    sleep_for(1ms);
  }
  EXPECT_EQ(link.read(), array("REPLCONF", "ACK", "100"));
  EXPECT_EQ(replica.run("KEYS *"), array("theirs"));
  EXPECT_EQ(replica.run("ROLE"), array("slave", "127.0.0.1", acceptor.port(), "connected", 100));
}

TEST_F(PlayedPrimary, ADamagedTransferLeavesTheOldDataAndNoFile) {
  std::string flipped = snapshot;
  flipped[flipped.find("theirs")] = 'T';
  const std::string header = "$" + std::to_string(snapshot.size()) + "\r\n";
  for (const std::string& transfer :
       {header + flipped, header + snapshot.substr(0, 30),
        "$EOF:" + end_mark + "\r\n" + snapshot.substr(0, 30) + end_mark, std::string("$-5\r\n"),
        std::string("-ERR no room\r\n"), std::string(5000, 'x')}) {
    EXPECT_EQ(greet(), array("PSYNC", "?", "-1"));
    offer_copy();
    link.send_raw(transfer);
    link.shut_down_sending();
    link.read_until_closed();
    EXPECT_EQ(replica.run("KEYS *"), array("mine"));
    EXPECT_NE(replica.info("master_link_error"), "");
    // Saves waiting for the next attempt.
    replica.run("REPLICAOF NO ONE");
    replica.run(replicaof(acceptor.port()));
  }
  synchronize();
  EXPECT_EQ(replica.run("KEYS *"), array("theirs"));
  EXPECT_TRUE(eventually([&] {
    const std::filesystem::directory_iterator files(replica.server.folder().path());
    return std::none_of(begin(files), end(files), [](const auto& file) {
      return file.path().filename().string().starts_with("temp-");
    });
  }));
}

TEST_F(PlayedPrimary, ALinkThatBreaksInsideATransactionResumesFromItsStart) {
  synchronize();
  const std::string whole = commands({"SELECT 2", "MULTI", "INCR n", "EXEC"});
  // Longer than a batch of requests.
  std::string begun = commands({"MULTI", "INCR n", "SELECT 3"});
  for (int left = 200; left > 0; --left) begun += commands({"SET word MULTI"});
  link.send_raw(whole + begun + "*2\r\n$4\r\nIN");
  link.shut_down_sending();
  link.read_until_closed();
  EXPECT_EQ(greet(), array("PSYNC", stream_id, std::to_string(100 + whole.size() + 1)));
  link.send_raw("+CONTINUE\r\n");
  apply(begun + commands({"INCR n", "EXEC"}));
  replica.run("SELECT 2");
  EXPECT_EQ(replica.run("GET n"), "2");
  replica.run("SELECT 3");
  EXPECT_EQ(replica.run("GET n"), "1");
}

TEST_F(PlayedPrimary, AnExpiredKeyIsHiddenUntilThePrimaryDecides) {
  synchronize();
  apply(commands({"SET gone 5 PXAT 1000", "HSET hash a 1 b 2", "HPEXPIREAT hash 1000 FIELDS 1 a"}));
  sleep_for(150ms);
  EXPECT_EQ(replica.run("GET gone"), nil);
  EXPECT_EQ(replica.run("KEYS g*"), array());
  EXPECT_EQ(replica.run("HGETALL hash"), array("b", "2"));
  EXPECT_EQ(replica.run("DBSIZE"), 3);
  apply(commands({"INCR gone", "PERSIST gone"}));
  EXPECT_EQ(replica.run("GET gone"), "6");
}

TEST_F(PlayedPrimary, ACommandThatCannotBeAppliedIsReportedOrStopsTheServer) {
  synchronize();
  apply(commands({"TS.ADD private 1 2", "SET after 1"}));
  EXPECT_EQ(replica.info("replica_apply_errors"), "1");
  EXPECT_EQ(replica.info("replica_last_apply_error"),
            "ERR unknown command 'TS.ADD': Aerie does not have time series yet");
  EXPECT_TRUE(replica.server.logged("unknown command 'TS.ADD'"));
  EXPECT_FALSE(replica.server.logged("private"));
  EXPECT_EQ(replica.run("GET after"), "1");

  replica.run("CONFIG SET hide-user-data-from-log yes");
  apply(commands({"XGROUP CREATE private g $ MKSTREAM", "XGROUP CREATECONSUMER private other c"}));
  EXPECT_TRUE(replica.server.logged("'xgroup|createconsumer': (redacted)"));
  EXPECT_FALSE(replica.server.logged("private"));

  replica.run("CONFIG SET propagation-error-behavior panic-on-replicas");
  link.send_raw(commands({"LPUSH after x"}));
  EXPECT_EQ(replica.server.wait(), 1);
  EXPECT_TRUE(replica.server.logged("'lpush': WRONGTYPE"));
}

TEST_F(PlayedPrimary, ASilentOrGarbledOrKilledLinkIsMadeAgain) {
  synchronize();
  link.send_raw("*1\r\nnonsense\r\n");
  EXPECT_EQ(greet(), array("PSYNC", stream_id, "101"));
  link.send_raw("+CONTINUE\r\n");
  ASSERT_TRUE(link_comes_up(replica.client));
  EXPECT_EQ(replica.run("CLIENT KILL TYPE master"), 1);
  EXPECT_EQ(greet(), array("PSYNC", stream_id, "101"));
  replica.run("CONFIG SET repl-timeout 1");
  EXPECT_EQ(greet(), array("PSYNC", stream_id, "101"));
  EXPECT_TRUE(replica.server.logged("repl-timeout"));
}

TEST_F(PlayedPrimary, ClientsAndTheirScriptsMayNeitherWriteNorReadStaleDataIfSoSet) {
  EXPECT_TRUE(replica.run("SET a 1").is_error("READONLY"));
  EXPECT_TRUE(replica.run(R"lua(EVAL "return redis.call('SET', 'a', 1)" 0)lua").is_error("READONLY"));
  EXPECT_TRUE(replica.run(R"lua(EVAL "#!lua\nreturn 1" 0)lua").is_error("READONLY"));
  EXPECT_EQ(replica.run(R"lua(EVAL "return redis.call('GET', 'mine')" 0)lua"), "1");
  EXPECT_TRUE(replica.run("WAIT 0 0").is_error("ERR WAIT cannot"));
  EXPECT_TRUE(replica.run("SYNC").is_error("NOMASTERLINK"));

  replica.run("CONFIG SET replica-serve-stale-data no replica-read-only no");
  EXPECT_TRUE(replica.run("GET mine").is_error("MASTERDOWN"));
  EXPECT_TRUE(replica.run("EVAL 'return 1' 0").is_error("MASTERDOWN"));
  EXPECT_TRUE(
      replica.run(R"lua(EVAL "#!lua flags=allow-stale,no-writes\nreturn redis.call('GET', 'mine')" 0)lua")
          .contains("stale replica"));
  synchronize();
  EXPECT_EQ(replica.run("SET a 1"), "OK");
}

TEST_F(PlayedPrimary, TheStreamWaitsForAPauseAndForABusyScript) {
  synchronize();
  replica.run("CLIENT PAUSE 60000 WRITE");
  link.send_raw(commands({"INCR n"}));
  sleep_for(50ms);
  EXPECT_EQ(replica.run("GET n"), nil);
  replica.run("CLIENT UNPAUSE");
  EXPECT_TRUE(eventually([&] { return replica.run("GET n") == "1"; }));

  replica.run("CONFIG SET busy-reply-threshold 1");
  RawClient busy = replica.server.connect();
  busy.send("EVAL 'while true do end' 0");
  ASSERT_TRUE(eventually([&] { return replica.run("PING").is_error("BUSY"); }));
  link.send_raw(commands({"INCR n"}));
  sleep_for(50ms);
  EXPECT_EQ(replica.run("SCRIPT KILL"), "OK");
  EXPECT_TRUE(eventually([&] { return replica.run("GET n") == "2"; }));
}

TEST_F(PlayedPrimary, WritesToADatabaseThatIsMissingDoNotGoToAnother) {
  synchronize();
  link.send_raw(commands({"SELECT 20", "FLUSHDB"}));
  EXPECT_EQ(greet(), array("PSYNC", "?", "-1"));
  EXPECT_EQ(replica.run("GET theirs"), "1");
  EXPECT_EQ(replica.info("replica_apply_errors"), "1");
  EXPECT_TRUE(replica.server.logged("beyond 'databases'"));
}

TEST_F(PlayedPrimary, AnAnswerThatComesDuringABusyScriptIsTakenAfterIt) {
  greet();
  replica.run("CONFIG SET busy-reply-threshold 1");
  RawClient busy = replica.server.connect();
  busy.send("EVAL 'while true do end' 0");
  ASSERT_TRUE(eventually([&] { return replica.run("PING").is_error("BUSY"); }));
  offer_copy();
  sleep_for(50ms);
  EXPECT_EQ(replica.run("SCRIPT KILL"), "OK");
  EXPECT_TRUE(replica.shows("master_sync_in_progress", "1"));
}

TEST_F(PlayedPrimary, AWritableReplicaRemovesOnlyWhatItsOwnClientsGaveATime) {
  synchronize();
  replica.run("CONFIG SET replica-read-only no");
  replica.run("SET taken-over 1 EX 1000");
  apply(commands({"SET taken-over 2 PXAT 1", "SET overdue 1 PXAT 1"}));
  for (const char* line : {"MULTI", "SET string 1 PX 20", "SET renamed 1 PX 20", "RENAME renamed moved",
                           "MOVE moved 1", "SWAPDB 1 2", "HSETEX hash PX 20 FIELDS 1 a 1",
                           "HSETEX hash PX 60 FIELDS 1 b 1", "SET kept 1 PX 20", "PERSIST kept", "EXEC"})
    ASSERT_FALSE(replica.run(line).is_error()) << line;
  EXPECT_TRUE(replica.shows("expired_keys", "2"));
  EXPECT_TRUE(replica.shows("expired_subkeys", "2"));
  EXPECT_EQ(replica.run("EXISTS theirs kept"), 2);
  EXPECT_EQ(replica.run("DBSIZE"), 4);
}

TEST(Replica, FindsItsPrimaryByNameAndLogsIn) {
  Node primary("requirepass secret");
  primary.run("AUTH secret");
  primary.run("ACL SETUSER standby on >token +psync +replconf +ping");
  Node replica("masterauth wrong\nreplicaof localhost " + std::to_string(primary.server.port()));
  EXPECT_TRUE(eventually([&] { return replica.server.logged("WRONGPASS"); }));
  replica.run("CONFIG SET masterauth token masteruser standby");
  EXPECT_TRUE(link_comes_up(replica.client));
  EXPECT_EQ(replica.run("REPLICAOF localhost " + std::to_string(primary.server.port())),
            "OK Already connected to specified master");
}

TEST(Replica, DropsItsLinkWhileItsDiskFailsUnlessToldToGoOn) {
  Node primary;
  Node replica;
  replica.follow(primary);
  std::filesystem::create_directories(replica.server.path("dump.rdb/in-the-way"));
  replica.run("CONFIG SET save '3600 1'");
  replica.run("BGSAVE");
  ASSERT_TRUE(replica.shows("master_link_status", "down"));
  primary.run("SET a 1");
  replica.run("CONFIG SET replica-ignore-disk-write-errors yes");
  EXPECT_EQ(difference_between(replica, primary), "");
  EXPECT_EQ(replica.info("rdb_last_bgsave_status"), "err");
  replica.run("CONFIG SET save ''");
}

TEST(Replica, FollowsOverTls) {
  const Authority authority;
  const Socket port = Socket::reserve_port();
  Node primary(authority.settings() + "\ntls-port " + std::to_string(port.local_port()));
  Node replica(authority.settings() + "\ntls-replication yes");
  primary.run("CONFIG SET rdbcompression no");
  primary.run("SETRANGE before 6000000 x");
  replica.follow(primary, port.local_port());
  primary.client.call({"SET", "after", std::string(6'000'000, 'x')});
  EXPECT_EQ(primary.run("WAIT 1 20000"), 1);
  EXPECT_EQ(replica.run("STRLEN before"), 6000001);
  EXPECT_EQ(replica.run("STRLEN after"), 6000000);
}

TEST(Replica, EitherSideResumesAfterARestartWithASnapshot) {
  Node primary("save 3600 1\nshutdown-timeout 10");
  Node replica("save 3600 1");
  replica.follow(primary);
  replica.run("CONFIG REWRITE");
  primary.run("SELECT 2");
  primary.run("INCR n");
  ASSERT_TRUE(catches_up(replica.client, primary.client));
  replica.server.stop();
  primary.run("INCR n");
  replica.server.start();
  replica.client = replica.server.connect();
  EXPECT_EQ(difference_between(replica, primary), "");
  EXPECT_EQ(primary.info("sync_full"), "1");

  primary.restart();
  primary.run("INCR n");
  EXPECT_EQ(difference_between(replica, primary), "");
  EXPECT_EQ(primary.info("sync_full"), "0");
}

TEST(Replica, BecomingOneEndsBlockedCommandsAndUndoesWritesOfTheSameTransaction) {
  Node primary;
  Node other;
  other.follow(primary);
  other.run("REPLICAOF NO ONE");
  RawClient blocked = primary.server.connect();
  blocked.send("BLPOP queue 0");
  ASSERT_TRUE(primary.shows("blocked_clients", "1"));
  primary.run("MULTI");
  primary.run(replicaof(other.server.port()));
  primary.run("SET stray 1");
  EXPECT_EQ(primary.run("EXEC"), array("OK", "OK"));
  EXPECT_TRUE(blocked.read().is_error("UNBLOCKED"));
  EXPECT_EQ(difference_between(primary, other), "");
}

}  // namespace
}  // namespace aerie::test

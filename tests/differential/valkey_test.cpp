// Compares what only Valkey has with the real one.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/replication.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class Valkey : public testing::Test {
 protected:
  void SetUp() override {
    binary = valkey_binary();
    if (binary.empty()) return;
    valkey.emplace(ServerOptions{.binary = binary});
    theirs = valkey->connect();
  }

  void expect_same(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) EXPECT_EQ(ours.run(line), theirs.run(line)) << line;
  }

  std::string binary;
  std::optional<ServerProcess> valkey;
  ServerProcess aerie;
  RawClient ours = aerie.connect();
  RawClient theirs{Socket()};
};

TEST_F(Valkey, ItsStringHashAndScanOptions) {
  expect_same({"SET k 12",
               "DELIFEQ k 1",
               "DELIFEQ k 12",
               "DELIFEQ k 12",
               "EXISTS k",
               "ZADD z 1 a 2 b",
               "DELIFEQ z a",
               "ZSCAN z 0 NOSCORES",
               "ZSCAN z 0 MATCH b NOSCORES",
               "ZSCAN none 0 NOSCORES",
               "HSETEX h XX FIELDS 1 f 1",
               "EXISTS h",
               "HSETEX h NX EX 100 FIELDS 1 f 1",
               "HSETEX h NX FIELDS 1 g 2",
               "HSETEX h XX FNX FIELDS 1 f 3",
               "HSETEX h XX FIELDS 1 g 4",
               "HSETEX h NX XX FIELDS 1 f 5",
               "HMGET h f g",
               "SCRIPT LOAD 'return 1'",
               "SCRIPT SHOW E0E1F9FABFC9D4800C877A703B823AC0578FF8DB",
               "SCRIPT SHOW abc",
               "BGSAVE CANCEL",
               "BGSAVE CANCEL NOW",
               "SHUTDOWN SAFE ABORT"});
}

TEST_F(Valkey, PolygonsHoldTheSamePlacesAtTheSameDistances) {
  for (int longitude = -20; longitude <= 20; longitude += 2) {
    for (int latitude = -15; latitude <= 45; latitude += 3) {
      const std::string place = std::to_string(longitude) + ".37 " + std::to_string(latitude) + ".11";
      expect_same({"GEOADD g " + place + " '" + place + "'"});
    }
  }
  expect_same({"GEOSEARCH g BYPOLYGON 4 12 36 16 36 16 39 12 39 ASC WITHDIST",
               "GEOSEARCH g BYPOLYGON 5 -10 -10 10.5 -9 0 0 11 12 -10 10 DESC WITHDIST WITHHASH",
               "GEOSEARCH g BYPOLYGON 3 -15 -9 18 3 1 44 COUNT 7", "GEOSEARCH none BYPOLYGON 3 0 0 1 1 0 1",
               "GEOSEARCHSTORE d g BYPOLYGON 3 -15 -9 18 3 1 44", "ZRANGE d 0 -1",
               "GEOSEARCH g BYPOLYGON 2 0 0 1 1", "GEOSEARCH g BYPOLYGON x 0 0 1 1",
               "GEOSEARCH g BYPOLYGON 4 0 0 1 1 0 1", "GEOSEARCH g BYPOLYGON 3 0 0 1 1 0 91",
               "GEOSEARCH g FROMLONLAT 0 0 BYPOLYGON 3 0 0 1 1 0 1"});
}

TEST_F(Valkey, TheCommandLogCountsTheSameBytes) {
  expect_same({"CONFIG SET commandlog-request-larger-than 100 commandlog-reply-larger-than 100",
               "COMMANDLOG RESET large-request", "SET k " + std::string(200, 'x'), "GET k", "PING",
               "COMMANDLOG LEN large-request", "COMMANDLOG LEN LARGE-REPLY", "COMMANDLOG LEN big",
               "COMMANDLOG GET -2 slow"});
  for (const std::string line : {"COMMANDLOG GET -1 large-reply", "COMMANDLOG GET 1 large-request"}) {
    const Reply our_entry = ours.run(line)[0];
    const Reply their_entry = theirs.run(line)[0];
    EXPECT_EQ(our_entry[2], their_entry[2]) << line;
    EXPECT_EQ(our_entry[3], their_entry[3]) << line;
  }
  expect_same({"COMMANDLOG RESET large-reply", "COMMANDLOG LEN large-reply"});
}

TEST_F(Valkey, ClientFiltersPickTheSameClients) {
  for (const std::string filter : {"NAME ann",
                                   "NOT-NAME ann",
                                   "DB 3",
                                   "NOT-DB 3 NOT-NAME ann",
                                   "CAPA r",
                                   "NOT-CAPA r",
                                   "FLAGS P",
                                   "NOT-FLAGS N",
                                   "LIB-NAME demo",
                                   "NOT-LIB-VER 1",
                                   "IP 127.0.0.1",
                                   "NOT-IP 127.0.0.1",
                                   "IDLE 1000",
                                   "TYPE primary",
                                   "NOT-TYPE pubsub",
                                   "NOT-USER default",
                                   "NOT-ID 1000 1001",
                                   "CAPA x",
                                   "FLAGS Z",
                                   "IDLE 0",
                                   "DB 16",
                                   "DB x",
                                   "NOT-IDLE 1"}) {
    std::vector<RawClient> clients;
    for (const ServerProcess* server : {&aerie, &*valkey}) {
      for (const char* line : {"CLIENT SETNAME ann", "SELECT 3", "CLIENT CAPA redirect more",
                               "SUBSCRIBE news", "CLIENT SETINFO LIB-NAME demo"})
        clients.emplace_back(server->connect()).run(line);
    }
    const auto count = [&](RawClient& client) {
      const Reply list = client.run("CLIENT LIST " + filter);
      return list.is_error() ? list : Reply(std::ranges::count(list.text(), '\n'));
    };
    EXPECT_EQ(count(ours), count(theirs)) << filter;
    expect_same({"CLIENT KILL " + filter, "CLIENT KILL SKIPME yes"});
  }
}

TEST_F(Valkey, AReplicaRedirectsClientsThatAskForThat) {
  const Socket absent_primary = Socket::reserve_port();
  expect_same({"SET k 1", replicaof(absent_primary.local_port()), "GET k", "CLIENT CAPA redirect", "GET k",
               "SET k 2", "PING", "READONLY", "GET k", "SET k 2", "READWRITE", "GET k", "REPLICAOF NO ONE",
               "MULTI", "SET k 2", "EXEC"});
}

TEST_F(Valkey, DatabaseRulesAllowAndRefuseTheSame) {
  expect_same({"ACL SETUSER a db=",
               "ACL SETUSER a db=1,",
               "ACL SETUSER a db=-1",
               "ACL SETUSER a on nopass ~* &* +@all DB=1,2",
               "ACL DRYRUN a SELECT 3",
               "AUTH a x",
               "PING",
               "GET k",
               "DBSIZE",
               "KEYS *",
               "WATCH k",
               "EVAL 'return 1' 0",
               "PUBLISH c m",
               "SELECT 3",
               "MULTI",
               "SELECT 1",
               "SET k 1",
               "EXEC",
               "MOVE k 0",
               "COPY k c DB 0",
               "COPY k c DB 2",
               "SWAPDB 0 1",
               "SWAPDB 1 2",
               "FLUSHALL",
               "FLUSHDB",
               "MULTI",
               "SELECT 0",
               "EXEC",
               "ACL SETUSER a resetdbs",
               "GET k",
               "ACL SETUSER a (db=1 ~k +get)",
               "GET k",
               "SET k 1",
               "ACL SETUSER a alldbs",
               "FLUSHALL"});
  ASSERT_EQ(ours.run("ACL SETUSER a db=1"), "OK");
  EXPECT_TRUE(
      ours.run("EVAL \"redis.call('SELECT', 0) return redis.call('GET', 'k')\" 0").contains("database"));
  EXPECT_EQ(ours.run("ACL LOG 1")[0].field("reason"), "database");
  EXPECT_TRUE(ours.run("ACL LIST")[0].contains(" db=1 "));
}

TEST_F(Valkey, EverySettingAndCommandOfItIsKnown) {
  const std::vector<std::string> pairs = theirs.run("CONFIG GET *").strings();
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    if (pairs[at] == "io-threads-do-reads") continue;
    EXPECT_EQ(ours.call({"CONFIG", "GET", pairs[at]}).size(), 2U) << pairs[at];
  }
  for (const std::string& name : theirs.run("COMMAND LIST").strings())
    EXPECT_EQ(ours.call({"ACL", "SETUSER", "a", "-" + name}), "OK") << name;
}

TEST_F(Valkey, TheFilesThatItRewritesLoad) {
  const std::string user = "ACL SETUSER ann on >secret ~k* db=0,2 +@read +select (~other resetdbs +set)";
  for (const bool has_acl_file : {false, true}) {
    ServerProcess server(
        {.binary = binary, .config = has_acl_file ? "aclfile users.acl\n" : "", .start = false});
    write_file(server.path("users.acl"), "");
    server.start();
    RawClient client = server.connect();
    for (const std::string& line :
         {user, std::string("CONFIG SET primaryauth pw commandlog-execution-slower-than 7 log-format json"),
          std::string(has_acl_file ? "ACL SAVE" : "CONFIG REWRITE"), std::string("CONFIG REWRITE")})
      ASSERT_EQ(client.run(line), "OK") << line;
    server.options().binary = aerie_binary();
    server.restart();
    client = server.connect();
    EXPECT_EQ(client.run("CONFIG GET masterauth"), array("masterauth", "pw"));
    EXPECT_EQ(client.run("CONFIG GET slowlog-log-slower-than")[1], "7");
    EXPECT_EQ(client.run("CONFIG REWRITE"), "OK");
    EXPECT_EQ(client.run("AUTH ann secret"), "OK");
    EXPECT_EQ(client.run("SELECT 2"), "OK");
    EXPECT_TRUE(client.run("SELECT 1").is_error("NOPERM"));
  }
}

}  // namespace
}  // namespace aerie::test

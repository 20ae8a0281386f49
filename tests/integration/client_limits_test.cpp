#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <string>
#include <vector>

#include "protocol/request_writer.h"
#include "tests/support/random.h"
#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t megabyte = 1'000'000;

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (; times > 0; --times) result += text;
  return result;
}

// Inline commands are many times slower to parse, which long pipelines feel under the sanitizers.
std::string pipeline(std::initializer_list<Word> command, std::size_t times) {
  return repeated(protocol::encode_command(command), times);
}

class ClientLimits : public testing::Test {
 protected:
  bool counts(std::string_view field, std::int64_t count) {
    return eventually([&] { return admin.info_number(field) == count; });
  }
  bool uses_megabytes(std::int64_t min, std::int64_t max) {
    return eventually([&] {
      const std::int64_t used = admin.info_number("used_memory") / std::int64_t{megabyte};
      return used >= min && used <= max;
    });
  }
  void store_a_megabyte() { admin.call({"SET", "big", std::string(megabyte, 'x')}); }
  void fill_to_maxmemory() {
    admin.call({"EVAL", "for i = 1, 30000 do redis.call('SET', i, 'v', 'EX', 1000) end", "0"});
    admin.run("CONFIG SET maxmemory-policy volatile-lru maxmemory " +
              std::to_string(admin.info_number("used_memory")));
  }

  ServerProcess server;
  RawClient admin = server.connect();
  RawClient client = server.connect();
};

TEST_F(ClientLimits, OneHugeReplyIsDroppedBeforeItIsBuilt) {
  admin.run("CONFIG SET client-output-buffer-limit 'normal 8mb 0 0'");
  store_a_megabyte();
  admin.call({"SADD", "set", std::string(1000, 'm')});
  const std::size_t before = server.process().resident_bytes();
  for (const std::string& request :
       {"MGET" + repeated(" big", 300), std::string("SRANDMEMBER set -300000")}) {
    RawClient greedy = server.connect();
    greedy.send(request);
    EXPECT_EQ(greedy.read_until_closed(), "");
  }
  EXPECT_EQ(admin.info_number("client_output_buffer_limit_disconnections"), 2);
  if (!sanitized) {
    EXPECT_LT(server.process().peak_resident_bytes(), before + 24 * megabyte);
  }
}

TEST_F(ClientLimits, AReplyMeetsTheLimitThatHoldsAtItsPlaceInThePipeline) {
  store_a_megabyte();
  admin.run("CONFIG SET client-output-buffer-limit 'pubsub 100kb 0 0'");
  client.send_raw("GET big\r\nSUBSCRIBE news\r\n");
  EXPECT_EQ(client.read().text().size(), megabyte);
  client.read();
  client.send_raw("UNSUBSCRIBE\r\nGET big\r\n");
  client.read();
  EXPECT_EQ(client.read().text().size(), megabyte);

  admin.run("CONFIG SET client-output-buffer-limit 'normal 100kb 0 0'");
  client.send_raw("CLIENT REPLY OFF\r\nGET big\r\nCLIENT REPLY ON\r\n");
  EXPECT_EQ(client.read(), "OK");
  client.send_raw("CONFIG SET client-output-buffer-limit 'normal 0 0 0'\r\nGET big\r\n");
  EXPECT_EQ(client.read(), "OK");
  EXPECT_EQ(client.read().text().size(), megabyte);
}

TEST_F(ClientLimits, WhatTheServerHasReadAheadDoesNotCountAgainstTheClient) {
  admin.run("CONFIG SET client-query-buffer-limit 1mb");
  client.send_raw(pipeline({"SET", "big", std::string(megabyte, 'x')}, 20) + pipeline({"INCR", "n"}, 80'000));
  for (int count = 0; count < 20; ++count) ASSERT_EQ(client.read(), "OK");
  for (int count = 1; count <= 80'000; ++count) ASSERT_EQ(client.read(), count);
}

TEST_F(ClientLimits, AWriterThatWaitsForASnapshotIsNotChargedForItsPipeline) {
  constexpr int count = 160'000;
  admin.run("CONFIG SET client-query-buffer-limit 1mb");
  admin.call(
      {"EVAL", "for i = 1, 3e4 do redis.call('HSET', 'h', i, string.rep(redis.sha1hex(i), 25)) end", "0"});
  client.send_raw("BGSAVE\r\nCLIENT REPLY OFF\r\n" + pipeline({"HINCRBY", "h", "n", "1"}, count) +
                  "CLIENT REPLY ON\r\n");
  client.read();
  EXPECT_EQ(client.read(), "OK");
  EXPECT_EQ(client.run("HGET h n"), std::to_string(count));
}

TEST_F(ClientLimits, ASlowReaderWithinItsLimitLosesNothing) {
  admin.run("CONFIG SET client-output-buffer-limit 'normal 32mb 0 0'");
  store_a_megabyte();
  client.send_raw(repeated("GET big\r\n", 25) + "INCR done\r\n");
  EXPECT_TRUE(eventually([&] { return admin.run("GET done") == "1"; }));
  for (int count = 0; count < 25; ++count) ASSERT_EQ(client.read().text().size(), megabyte);
  EXPECT_EQ(client.read(), 1);
}

TEST_F(ClientLimits, LongRequestsArriveWholeHoweverTheyAreCut) {
  Random random(1);
  std::string requests;
  std::vector<std::string> values;
  for (const std::size_t size :
       {65'000U, 65'536U, 66'000U, 3U, 100'000U, 1'100'000U, 70'000U, 20'000'000U, 9U}) {
    values.push_back(random.bytes(size));
    protocol::append_command(requests,
                             std::vector<std::string>{"SET", std::to_string(size), values.back(), "NX"});
  }
  for (const std::size_t longest_cut : {3'000U, 200'000U, 30'000'000U}) {
    for (std::string_view rest = requests; !rest.empty();) {
      const std::string_view cut = rest.substr(0, 1 + random.below(longest_cut));
      client.send_raw(cut);
      rest.remove_prefix(cut.size());
    }
    for (const std::string& value : values) {
      ASSERT_EQ(client.read(), "OK");
      ASSERT_TRUE(admin.run("GETDEL " + std::to_string(value.size())) == value) << value.size();
    }
  }
}

TEST_F(ClientLimits, UnreadRepliesAreUsedMemoryButNotForMaxmemory) {
  admin.call({"SET", "k", std::string(10'000, 'x')});
  admin.run("CONFIG SET maxmemory 2mb");
  client.send("MGET" + repeated(" k", 6000));
  EXPECT_TRUE(uses_megabytes(45, 65));
  EXPECT_GT(admin.info_number("mem_not_counted_for_evict"), 45'000'000);
  EXPECT_LT(admin.info_number("used_memory_dataset"), 100'000);
  EXPECT_EQ(admin.run("SET other v"), "OK");
  client.close();
  EXPECT_TRUE(uses_megabytes(0, 0));
  EXPECT_GT(admin.info_number("used_memory_peak"), 45'000'000);
}

TEST_F(ClientLimits, AValueThatRepliesShareIsUsedMemoryOnce) {
  admin.run("SETRANGE big 30000000 x");
  client.send_raw(pipeline({"GET", "big"}, 10));
  ASSERT_TRUE(eventually([&] { return admin.info_number("mem_clients_normal") > 250'000'000; }));
  EXPECT_TRUE(uses_megabytes(30, 40));
  admin.run("DEL big");
  EXPECT_TRUE(uses_megabytes(30, 40));
  client.close();
  EXPECT_TRUE(uses_megabytes(0, 0));
}

TEST_F(ClientLimits, AMessageThatSubscribersShareIsUsedMemoryOnce) {
  std::vector<RawClient> subscribers;
  while (subscribers.size() < 3) subscribers.emplace_back(server.connect()).run("SUBSCRIBE news");
  admin.call({"PUBLISH", "news", std::string(20 * megabyte, 'x')});
  EXPECT_TRUE(uses_megabytes(20, 20));
  subscribers.clear();
  EXPECT_TRUE(uses_megabytes(0, 0));
}

TEST_F(ClientLimits, WhatAReplicaHasYetToReadIsUsedMemory) {
  client.send("PSYNC ? -1");
  ASSERT_TRUE(eventually(
      [&] { return admin.run("INFO replication").text().find("state=online") != std::string::npos; }));
  for (int count = 0; count < 40; ++count) store_a_megabyte();
  EXPECT_TRUE(uses_megabytes(25, 45));
  EXPECT_GT(admin.info_number("mem_clients_slaves"), 25'000'000);
}

TEST_F(ClientLimits, NamesCountTowardsTheLimitOnAllClientsAndTheBiggestGoFirst) {
  std::vector<RawClient> named;
  for (const std::size_t size : {3 * megabyte, megabyte, 4 * megabyte}) {
    RawClient& one = named.emplace_back(server.connect());
    ASSERT_EQ(one.call({"CLIENT", "SETNAME", std::string(size, 'n')}), "OK");
  }
  ASSERT_TRUE(eventually([&] { return admin.info_number("mem_clients_normal") < 8'100'000; }));
  admin.run("CONFIG SET maxmemory-clients 2mb");
  EXPECT_TRUE(counts("evicted_clients", 2));
  EXPECT_EQ(named[1].run("PING"), "PONG");
}

TEST_F(ClientLimits, ASubscriberThatStaysOverTheSoftLimitIsDropped) {
  admin.run("CONFIG SET client-output-buffer-limit 'pubsub 0 1mb 1'");
  client.run("SUBSCRIBE news");
  for (int count = 0; count < 30; ++count) admin.call({"PUBLISH", "news", std::string(megabyte, 'x')});
  EXPECT_TRUE(counts("client_output_buffer_limit_disconnections", 1));
  EXPECT_TRUE(eventually([&] { return admin.run("PUBLISH news x") == 0; }));
}

TEST_F(ClientLimits, QueuedAndWaitingCommandsCountAsInput) {
  admin.run("CONFIG SET client-query-buffer-limit 1mb");
  const std::string writes = repeated("SET a " + std::string(10'000, 'x') + "\r\n", 200);
  client.try_send_raw("MULTI\r\n" + writes + "EXEC\r\n");
  EXPECT_TRUE(counts("client_query_buffer_limit_disconnections", 1));
  RawClient blocked = server.connect();
  blocked.try_send_raw("BLPOP nothing 0\r\n" + writes);
  EXPECT_TRUE(counts("client_query_buffer_limit_disconnections", 2));
  EXPECT_EQ(admin.run("DBSIZE"), 0);
}

TEST_F(ClientLimits, TheBiggestClientIsEvictedUnlessItIsExempt) {
  admin.run("CONFIG SET maxmemory-clients 4mb");
  const std::string unfinished =
      "*3\r\n$3\r\nSET\r\n$1\r\na\r\n$6000000\r\n" + std::string(6 * megabyte, 'x');
  client.run("CLIENT NO-EVICT on");
  client.send_raw(unfinished);
  RawClient ordinary = server.connect();
  ordinary.try_send_raw(unfinished);
  EXPECT_TRUE(counts("evicted_clients", 1));
  client.send_raw("\r\n");
  EXPECT_EQ(client.read(), "OK");
}

TEST_F(ClientLimits, WatchedKeysAndTrackedPrefixesCountAsAClientsMemory) {
  admin.run("CONFIG SET maxmemory-clients 1mb");
  const auto name = [](int number) { return std::to_string(number) + std::string(10'000, 'x'); };
  std::string watches;
  std::string prefixes;
  for (int number = 0; number < 120; ++number) {
    ASSERT_EQ(client.run("WATCH " + name(number)), "OK");
    client.run("UNWATCH");
    ASSERT_EQ(client.run("CLIENT TRACKING on BCAST PREFIX " + name(number)), "OK");
    client.run("CLIENT TRACKING off");
    watches += "WATCH " + name(number) + "\r\n";
    prefixes += "CLIENT TRACKING on BCAST PREFIX " + name(number) + "\r\n";
  }
  client.try_send_raw(watches);
  EXPECT_TRUE(counts("evicted_clients", 1));
  RawClient tracker = server.connect();
  tracker.try_send_raw(prefixes);
  EXPECT_TRUE(counts("evicted_clients", 2));
}

TEST_F(ClientLimits, AClientThatResetsWhileItWaitsForEvictionLosesNoWrite) {
  // Closing with a reply unread resets the connection.
  client.send("SET unread 1");
  ASSERT_TRUE(eventually([&] { return admin.run("EXISTS unread") == 1; }));
  fill_to_maxmemory();
  client.send_raw("SETRANGE big 400000 x\r\nINCR n\r\nINCR n\r\n");
  client.close();
  ASSERT_TRUE(counts("connected_clients", 1));
  EXPECT_EQ(admin.run("GET n"), "2");
}

TEST_F(ClientLimits, AClientThatStopsSendingWhileItWaitsForEvictionLosesNoWrite) {
  fill_to_maxmemory();
  client.send_raw("SETRANGE big 400000 x\r\nINCR n\r\nINCR n\r\n");
  client.shut_down_sending();
  EXPECT_EQ(client.read_until_closed(), ":400001\r\n:1\r\n:2\r\n");
}

TEST_F(ClientLimits, AClientThatLeavesWithoutItsRepliesLosesNoWrite) {
  // Each of these takes more than a turn's share, so the first replies meet a closed socket.
  client.send_raw(repeated("EVAL \"for i = 1, 500000 do end redis.call('INCR', 'n')\" 0\r\n", 20));
  client.close();
  ASSERT_TRUE(counts("connected_clients", 1));
  EXPECT_EQ(admin.run("GET n"), "20");
}

TEST_F(ClientLimits, SharedMessagesLeaveInFewWrites) {
  constexpr int messages = 200;
  std::vector<RawClient> subscribers;
  for (int count = 0; count < 20; ++count) subscribers.emplace_back(server.connect()).run("SUBSCRIBE news");
  const std::int64_t writes_before = admin.info_number("total_writes_processed");
  client.call({"EVAL", "for i = 1, ARGV[1] do redis.call('PUBLISH', 'news', string.rep('x', 4096)) end", "0",
               std::to_string(messages)});
  for (RawClient& subscriber : subscribers) {
    for (int count = 0; count < messages; ++count) ASSERT_EQ(subscriber.read()[2], std::string(4096, 'x'));
  }
  EXPECT_LT(admin.info_number("total_writes_processed") - writes_before, 5 * std::ssize(subscribers));
}

TEST_F(ClientLimits, AMillionCommandsSentBeforeAnyIsReadAreAllAnswered) {
  constexpr int total = sanitized ? 100'000 : 1'000'000;
  for (int part = 0; part < 100; ++part) {
    client.send_raw(pipeline({"INCR", "n"}, total / 100));
    ASSERT_EQ(admin.run("PING"), "PONG");
  }
  std::string expected;
  for (int count = 1; count <= total; ++count) expected += ":" + std::to_string(count) + "\r\n";
  EXPECT_TRUE(client.read_bytes(expected.size()) == expected);
}

TEST_F(ClientLimits, OneClientTooManyIsToldSo) {
  client.run("CONFIG SET maxclients 2");
  EXPECT_EQ(server.connect().read_until_closed(), "-ERR max number of clients reached\r\n");
  EXPECT_EQ(admin.info_number("rejected_connections"), 1);
}

TEST_F(ClientLimits, OnlyAnIdleClientTimesOut) {
  RawClient blocked = server.connect();
  blocked.send("BLPOP jobs 0");
  client.run("SUBSCRIBE news");
  admin.run("CONFIG SET timeout 1");
  EXPECT_EQ(admin.read_until_closed(), "");
  RawClient late = server.connect();
  EXPECT_EQ(late.run("PUBLISH news x"), 1);
  late.run("RPUSH jobs x");
  EXPECT_EQ(blocked.read(), array("jobs", "x"));
}

TEST(Connections, TenThousandIdleOnesCostLittle) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const std::size_t count = std::min<std::size_t>(sanitized ? 1000 : 10'000, files.rlim_max - 100);
  ServerProcess server;
  const std::size_t before = server.process().resident_bytes();
  std::vector<RawClient> clients;
  while (clients.size() < count) {
    clients.push_back(server.connect());
    ASSERT_EQ(clients.back().run("PING"), "PONG");
  }
  if (!sanitized) {
    EXPECT_LT(server.process().resident_bytes(), before + count * 4096);
  }
}

TEST(Connections, OutOfDescriptorsTheServerRestsAndRecovers) {
  ServerProcess server;
  RawClient admin = server.connect();
  admin.run("PING");
  const rlimit few{32, 32};
  ASSERT_EQ(prlimit(server.process().pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  std::vector<RawClient> clients;
  while (clients.size() < 100) clients.push_back(server.connect());
  admin.run("PING");

  const std::chrono::nanoseconds before = server.process().cpu_time();
  sleep_for(1s);
  EXPECT_LT(server.process().cpu_time() - before, 100ms);
  EXPECT_LT(std::ranges::count(server.log(), '\n'), 20);
  clients.clear();
  EXPECT_TRUE(eventually([&] {
    RawClient probe = server.connect();
    probe.try_send_raw("PING\r\nQUIT\r\n");
    return probe.read_until_closed().starts_with("+PONG");
  }));
}

}  // namespace
}  // namespace aerie::test

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <thread>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

class Operations : public testing::Test {
 protected:
  ServerProcess server{{.config = "appendonly yes"}};
  RawClient admin = server.connect();
  RawClient client = server.connect();
};

TEST_F(Operations, APipelineGoesOnInOrderAfterAPause) {
  admin.run("CLIENT PAUSE 1000000 WRITE");
  client.send_raw("GET n\r\nINCR n\r\nGET n\r\n");
  EXPECT_EQ(client.read(), nil);
  EXPECT_EQ(admin.info_number("blocked_clients"), 1);
  admin.run("CLIENT UNPAUSE");
  EXPECT_EQ(client.read(), 1);
  EXPECT_EQ(client.read(), "1");
}

TEST_F(Operations, AKilledClientLeavesItsQueue) {
  const std::string id = std::to_string(client.run("CLIENT ID").integer());
  admin.run("MONITOR");
  client.send("BLPOP q 0");
  EXPECT_TRUE(admin.read().contains("BLPOP"));
  RawClient killer = server.connect();
  killer.send_raw("CLIENT KILL ID " + id + "\r\nRPUSH q a\r\n");
  EXPECT_EQ(client.read_until_closed(), "");
  EXPECT_EQ(killer.read(), 1);
  EXPECT_EQ(killer.read(), 1);
  EXPECT_EQ(killer.run("LLEN q"), 1);
}

TEST_F(Operations, TheLoopIsMeasured) {
  const auto turns = admin.info_number("eventloop_cycles");
  client.run("SET k v");
  EXPECT_GT(admin.info_number("eventloop_cycles"), turns);
  EXPECT_FALSE(admin.run("INFO debug").contains("eventloop_duration_aof_sum:0\r"));
}

TEST_F(Operations, TurnsAreTimedInCpuTimeWhileTheLatencyMonitorIsOn) {
  const auto longest = [&] { return !admin.run("INFO debug").contains("eventloop_cpu_max:0\r"); };
  EXPECT_FALSE(longest());
  admin.run("CONFIG SET latency-monitor-threshold 1000");
  EXPECT_TRUE(eventually(longest));
}

TEST_F(Operations, TheBiggestBuffersAreRemembered) {
  client.call({"SET", "k", std::string(3'000'000, 'x')});
  client.send_raw("GET k\r\nGET k\r\nGET k\r\nGET k\r\n");
  EXPECT_GE(admin.info_number("client_recent_max_input_buffer"), 2'000'000);
  EXPECT_TRUE(eventually([&] { return admin.info_number("client_recent_max_output_buffer") >= 3'000'000; }));
}

TEST(IdleTimeout, SparesAClientWhoseRequestCameWhileTheServerWasBusy) {
  const ServerProcess server({.config = "timeout 1\nenable-debug-command yes"});
  RawClient sleeper = server.connect();
  RawClient other = server.connect();
  sleeper.send("DEBUG SLEEP 1.3");
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_EQ(other.run("PING"), "PONG");
}

TEST_F(Operations, ARequestJustOverTheInputLimitDoesNotRun) {
  admin.run("CONFIG SET client-query-buffer-limit 1mb");
  client.try_send_raw("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1048576\r\n" + std::string(1048576, 'x') + "\r\n");
  EXPECT_EQ(client.read_until_closed(), "");
  EXPECT_EQ(admin.run("EXISTS k"), 0);
}

TEST_F(Operations, ATinyOutputLimitLocksNobodyOut) {
  admin.run("CONFIG SET client-output-buffer-limit 'normal 10 0 0'");
  EXPECT_EQ(admin.info_number("client_output_buffer_limit_disconnections"), 0);
}

}  // namespace
}  // namespace aerie::test

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdio>
#include <string>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

TEST(Program, TellsItsVersionAndUsage) {
  const Outcome version = run_program({aerie_binary(), "--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_TRUE(has(version.output, "redis_version=8.8.0"));
  const Outcome help = run_program({aerie_binary(), "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_TRUE(has(help.output, "aerie-server"));
}

TEST(Program, ABadSettingStopsItWithFileLineAndCause) {
  ServerProcess server({.config = "maxmemory lots", .start = false});
  server.launch();
  EXPECT_EQ(server.wait(), 1);
  EXPECT_TRUE(server.logged("redis.conf") && server.logged("5") && server.logged("maxmemory"))
      << server.log();
}

TEST(Program, APortInUseStopsIt) {
  const ServerProcess first;
  ServerProcess second({.arguments = {"--port", std::to_string(first.port())}, .start = false});
  second.launch();
  EXPECT_EQ(second.wait(), 1);
  EXPECT_TRUE(second.logged("Address already in use")) << second.log();
}

TEST(Program, ServesThroughEachBackend) {
  for (const std::string backend : {"epoll", "poll", "select"}) {
    const ServerProcess server({.arguments = {"--event-backend", backend}});
    EXPECT_EQ(server.connect().info("multiplexing_api"), backend);
  }
}

TEST(Program, AnUnknownBackendStopsIt) {
  ServerProcess server({.config = "event-backend nosuch", .start = false});
  server.launch();
  EXPECT_EQ(server.wait(), 1);
  EXPECT_TRUE(server.logged("no event backend 'nosuch'")) << server.log();
}

TEST(Program, MaxclientsIsWhatSelectCanWatch) {
  const ServerProcess server({.config = "event-backend select"});
  RawClient client = server.connect();
  EXPECT_EQ(client.info("maxclients"), "992");
  EXPECT_TRUE(server.logged("maxclients is 992, not 10000, because select")) << server.log();
  EXPECT_TRUE(client.run("CONFIG SET maxclients 993").contains("try with 992"));
}

TEST(Program, ServesIpv6) {
  ServerProcess server({.config = "bind 127.0.0.1 -::1"});
  if (!server.logged("Listening on [::1]")) GTEST_SKIP() << "This machine has no IPv6 loopback";
  EXPECT_EQ(RawClient(Socket::connect_tcp(server.port(), "::1")).run("PING"), "PONG");
}

TEST(Program, StopsCleanlyOnEitherSignalAndOnShutdown) {
  ServerProcess server({.config = "pidfile aerie.pid\nunixsocket aerie.sock"});
  for (const int signal : {SIGTERM, SIGINT}) {
    EXPECT_EQ(std::stoi(read_file(server.path("aerie.pid"))), server.process().pid());
    EXPECT_EQ(server.stop(signal), 0);
    EXPECT_FALSE(file_exists(server.path("aerie.pid")) || file_exists(server.path("aerie.sock")));
    server.start();
  }
  RawClient client = server.connect();
  client.send_raw("PING\r\nSHUTDOWN\r\nPING\r\n");
  EXPECT_EQ(client.read_until_closed(), "+PONG\r\n");
  EXPECT_EQ(server.wait(), 0);
}

TEST(Program, ADaemonOutlivesItsStarter) {
  ServerProcess server({.config = "daemonize yes\npidfile aerie.pid", .start = false});
  server.launch();
  EXPECT_EQ(server.wait(), 0);
  ASSERT_TRUE(eventually([&] { return read_file(server.path("aerie.pid")).ends_with('\n'); }));
  RawClient client = server.connect();
  EXPECT_EQ(client.info("process_id") + "\n", read_file(server.path("aerie.pid")));
  client.send("SHUTDOWN");
  EXPECT_TRUE(eventually([&] { return !file_exists(server.path("aerie.pid")); }));
}

TEST(Program, TellsSystemdWhenItIsReady) {
  const TemporaryFolder folder;
  const Socket systemd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  folder.path("notify").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(systemd.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const ServerProcess server(
      {.config = "supervised systemd", .environment = {"NOTIFY_SOCKET=" + folder.path("notify")}});
  EXPECT_TRUE(eventually([&] {
    std::array<char, 256> message{};
    return recv(systemd.descriptor(), message.data(), message.size() - 1, MSG_DONTWAIT) > 0 &&
           has(message.data(), "READY=1");
  }));
}

TEST(Program, TheLogFileSurvivesRotation) {
  ServerProcess server({.config = "logfile aerie.log"});
  ASSERT_EQ(std::rename(server.path("aerie.log").c_str(), server.path("aerie.log.1").c_str()), 0);
  server.stop();
  EXPECT_TRUE(has(read_file(server.path("aerie.log.1")), "Ready to accept connections"));
  EXPECT_TRUE(has(read_file(server.path("aerie.log")), "Received SIGTERM"));
}

TEST(Program, ACrashLeavesAStackTrace) {
  ServerProcess server({.limits = {{RLIMIT_CORE, 0}}});
  EXPECT_EQ(server.stop(SIGABRT), 128 + SIGABRT);
  EXPECT_TRUE(server.logged("event_loop.cpp:")) << server.log();
}

TEST(Program, WorksWithTheStockClients) {
  const ServerProcess server;
  const std::string port = std::to_string(server.port());
  EXPECT_EQ(run_program({"/usr/bin/redis-cli", "-p", port, "SET", "a", "1"}).output, "OK\n");
  const Outcome benchmark =
      run_program({"/usr/bin/redis-benchmark", "-p", port, "-q", "-n", "160", "-c", "4", "-P", "4"});
  EXPECT_EQ(benchmark.status, 0);
  EXPECT_FALSE(has(benchmark.output, "WARNING") || has(benchmark.output, "rror")) << benchmark.output;
  EXPECT_EQ(server.connect().info_number("total_error_replies"), 0);
}

}  // namespace
}  // namespace aerie::test

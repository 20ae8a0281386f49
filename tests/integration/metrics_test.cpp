#include <gtest/gtest.h>

#include <string>
#include <system_error>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

bool contains(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

std::string get(int port, const std::string& path) {
  RawClient peer(port);
  peer.send_raw("GET " + path + " HTTP/1.0\r\n\r\n");
  return peer.read_until_closed();
}

// A server with a metrics-port.
struct Observed {
  explicit Observed(const std::string& config = "")
      : server({.config = config + "\nmetrics-port " + std::to_string(port)}) {}

  bool shows(const std::string& sample) const {
    return contains(get(port, "/metrics"), "\n" + sample + "\n");
  }
  bool is_ready() const { return get(port, "/readyz").starts_with("HTTP/1.1 200 "); }
  bool is_unready_with(const std::string& code) const {
    const std::string response = get(port, "/readyz");
    return response.starts_with("HTTP/1.1 503 ") && contains(response, "\r\n\r\n" + code);
  }

  Socket reserved = Socket::reserve_port();
  int port = reserved.local_port();
  ServerProcess server;
};

TEST(MetricsPort, ServesWithoutAPasswordAndRunsNoCommand) {
  const Observed observed("requirepass secret");
  for (const char* bytes :
       {"AUTH secret\r\nSET a 1\r\n", "GET /healthz HTTP/1.1\r\n\r\nAUTH secret\r\nSET a 1\r\n"}) {
    RawClient peer(observed.port);
    peer.send_raw(bytes);
    EXPECT_TRUE(contains(peer.read_until_closed(), "HTTP/1.1 400 "));
  }
  EXPECT_TRUE(observed.is_ready());
  EXPECT_TRUE(observed.shows(R"(redis_db_keys{db="db0"} 0)"));
}

TEST(MetricsPort, IsOpenedMovedAndClosedAtRunTime) {
  ServerProcess server;
  RawClient client = server.connect();
  const Socket reserved = Socket::reserve_port();
  const int port = reserved.local_port();
  EXPECT_EQ(client.run("CONFIG GET metrics-*"), array());
  EXPECT_EQ(client.call({"CONFIG", "SET", "metrics-port", std::to_string(port)}), "OK");
  EXPECT_THROW(Socket::connect_tcp(port, "127.0.0.2"), std::system_error);
  EXPECT_TRUE(client.call({"CONFIG", "SET", "metrics-port", std::to_string(server.port())}).is_error("ERR"));
  EXPECT_TRUE(get(port, "/healthz").starts_with("HTTP/1.1 200 "));

  EXPECT_EQ(client.run("CONFIG SET metrics-bind \"127.0.0.1 127.0.0.2\""), "OK");
  EXPECT_EQ(client.run("CONFIG REWRITE"), "OK");
  server.restart();
  RawClient scraper(Socket::connect_tcp(port, "127.0.0.2"));
  scraper.send_raw("GET /healthz HTTP/1.1\r\n\r\n");
  EXPECT_EQ(scraper.read_bytes(12), "HTTP/1.1 200");

  EXPECT_EQ(server.connect().run("CONFIG SET metrics-port 0"), "OK");
  EXPECT_TRUE(scraper.read_until_closed().ends_with("OK\n"));
  EXPECT_THROW(Socket::connect_tcp(port), std::system_error);
}

TEST(MetricsPort, AnswersDuringABusyScriptOnEachBackend) {
  for (const std::string backend : {"epoll", "poll", "select"}) {
    const Observed observed("busy-reply-threshold 10\nevent-backend " + backend);
    RawClient runner = observed.server.connect();
    runner.send_words({"EVAL", "while true do end", "0"});
    ASSERT_TRUE(eventually([&] { return observed.is_unready_with("BUSY"); }));
    EXPECT_TRUE(get(observed.port, "/healthz").starts_with("HTTP/1.1 200 "));
    EXPECT_TRUE(observed.shows("redis_up 0"));
    EXPECT_EQ(observed.server.connect().run("SCRIPT KILL"), "OK");
    EXPECT_TRUE(runner.read().is_error("ERR Script killed"));
    EXPECT_TRUE(observed.is_ready());
  }
}

TEST(MetricsPort, AnswersWhileLoading) {
  Observed observed;
  RawClient client = observed.server.connect();
  client.call({"EVAL", "for i = 1, 2000 do redis.call('SET', i, i) end", "0"});
  client.run("SAVE");
  observed.server.stop();
  observed.server.options().arguments = {"--key-load-delay", "1000000"};
  const std::size_t old_log = observed.server.log().size();
  observed.server.launch();
  ASSERT_TRUE(
      eventually([&] { return contains(observed.server.log().substr(old_log), "Listening for HTTP"); }));
  EXPECT_TRUE(observed.is_unready_with("LOADING"));
  EXPECT_TRUE(observed.shows("redis_loading_dump_file 1"));
  observed.server.connect().run("CONFIG SET key-load-delay 0");
  EXPECT_TRUE(eventually([&] { return observed.is_ready(); }));
}

TEST(MetricsPort, AReplicaIsReadyFromItsFirstSyncForAsLongAsItServes) {
  Observed primary("requirepass secret");
  const std::string primary_port = std::to_string(primary.server.port());
  const Observed replica("replicaof 127.0.0.1 " + primary_port);
  const std::string link =
      R"(redis_master_link_up{master_host="127.0.0.1",master_port=")" + primary_port + "\"} ";
  EXPECT_TRUE(replica.is_unready_with("MASTERDOWN"));
  RawClient client = replica.server.connect();
  client.run("CONFIG SET masterauth secret");
  ASSERT_TRUE(eventually([&] { return replica.is_ready(); }));
  EXPECT_TRUE(replica.shows(link + "1"));
  EXPECT_TRUE(
      contains(get(primary.port, "/metrics"), R"(redis_connected_slave_lag_seconds{slave_ip="127.0.0.1")"));

  primary.server.stop(SIGKILL);
  ASSERT_TRUE(eventually([&] { return replica.shows(link + "0"); }));
  EXPECT_TRUE(replica.is_ready());
  client.run("CONFIG SET replica-serve-stale-data no");
  EXPECT_TRUE(replica.is_unready_with("MASTERDOWN"));
  client.run("REPLICAOF NO ONE");
  EXPECT_TRUE(replica.is_ready());
}

TEST(MetricsPort, ANodeIsReadyWhileItsClusterIsUp) {
  const Socket bus = Socket::reserve_port();
  const Observed node("cluster-enabled yes\ncluster-port " + std::to_string(bus.local_port()));
  EXPECT_TRUE(node.is_unready_with("CLUSTERDOWN"));
  EXPECT_TRUE(node.shows("redis_cluster_state 0"));
  node.server.connect().run("CLUSTER ADDSLOTSRANGE 0 16383");
  EXPECT_TRUE(eventually([&] { return node.is_ready(); }));
  EXPECT_TRUE(node.shows("redis_cluster_slots_ok 16384"));
}

}  // namespace
}  // namespace aerie::test

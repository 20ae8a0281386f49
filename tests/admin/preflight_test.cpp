#include <gtest/gtest.h>
#include <sys/socket.h>

#include <future>

#include "tests/admin/run_admin.h"
#include "tests/support/samples.h"
#include "tests/support/tls.h"

namespace aerie::test {
namespace {

AdminReport preflight(const ServerProcess& server, const std::string& login = "", Words options = {},
                      const Words& environment = {}) {
  const std::string url = "redis://" + login + "127.0.0.1:" + std::to_string(server.port());
  options.insert(options.begin(), {"preflight", url, "--pause", "0"});
  return run_admin(options, environment);
}

void fill(RawClient& client, int keys) {
  const std::string script = R"(for i = 1, ARGV[1] do
      redis.call('SET', 'text:' .. i, string.rep('x', 40 + i % 20), 'EX', 1000)
      redis.call('HSET', 'hash:' .. i, 'name', 'someone', 'visits', i) end)";
  ASSERT_EQ(client.call({"EVAL", script, "0", std::to_string(keys / 2)}), nil);
}

void expect_no_obstacle_and_no_write(const std::string& binary) {
  if (binary.empty()) return;
  const ServerProcess server({.binary = binary});
  RawClient client = server.connect();
  client.run("SELECT 5");
  for (const Sample& sample : small_samples()) {
    if (sample.version <= 11) sample.make(client);
  }
  const std::int64_t changes = client.info_number("rdb_changes_since_last_save");
  // The second run meets the commands of the first.
  preflight(server);
  const AdminReport report = preflight(server);
  EXPECT_EQ(report.status, 0) << report;
  EXPECT_EQ(report.number("/keys_sampled"), client.run("DBSIZE").integer());
  EXPECT_EQ(client.info_number("rdb_changes_since_last_save"), changes);
}

TEST(Preflight, FindsNoObstacleInAPlainRedis) { expect_no_obstacle_and_no_write(redis_binary()); }
TEST(Preflight, FindsNoObstacleInAPlainValkey) { expect_no_obstacle_and_no_write(valkey_binary()); }

TEST(Preflight, ListsCommandsAndSettingsThatAerieLacks) {
  const std::string redis = redis_binary();
  if (redis.empty()) return;
  const ServerProcess server({.binary = redis, .config = "aof-use-rdb-preamble no"});
  RawClient client = server.connect();
  for (const char* line : {"PFADD h a", "PFDEBUG ENCODING h", "ARSET a 0 a", "VADD v VALUES 1 1 a"})
    ASSERT_FALSE(client.run(line).is_error()) << line;
  const AdminReport report = preflight(server);
  EXPECT_EQ(report.status, 1);
  EXPECT_EQ(report.count("problem", "the command PFDEBUG"), 1) << report;
  EXPECT_EQ(report.count("problem"), 1);
  EXPECT_EQ(report.count("warning", "aof-use-rdb-preamble no"), 1);
}

// No stock server has any of these, so the test plays the source.
TEST(Preflight, ListsModulesTypesIndexesRulesAndLibrariesThatAerieRefuses) {
  const std::map<std::string, Reply> answers{
      {"INFO",
       "redis_version:7.2.4\r\nvalkey_version:9.1.0\r\nserver_mode:cluster\r\ndb0:keys=1,expires=0\r\n"},
      {"SCAN", array("0", array("odd\nkey"))},
      {"TYPE", "TSDB-TYPE"},
      {"PTTL", -1},
      {"MEMORY", 100},
      {"MODULE", array(array("name", "search", "ver", 1, "path", "/lib/search.so"))},
      {"FT._LIST", array("products")},
      {"FUNCTION", array(array("library_name", "js", "library_code", "#!js name=js\n"))},
      {"CONFIG", array("socket-mark-id", "1", "search-password", "hunter2")},
      {"ACL", array("user fine on +get", "user odd on +@unheard-of")}};
  const Socket listener = Socket::reserve_port();
  ASSERT_EQ(listen(listener.descriptor(), 1), 0);
  auto run = std::async(std::launch::async, [&] {
    return run_admin({"preflight", "redis://127.0.0.1:" + std::to_string(listener.local_port())});
  });
  pollfd waiting{listener.descriptor(), POLLIN, 0};
  ASSERT_EQ(poll(&waiting, 1, static_cast<int>(patience.count())), 1);
  RawClient peer(Socket(accept(listener.descriptor(), nullptr, nullptr)));
  for (std::string name; name != "MEMORY";) {
    name = peer.read()[0].text();
    peer.send_raw(answers.contains(name) ? answers.at(name).bytes()
                  : name == "PING"       ? "+PONG\r\n"
                                         : "+OK\r\n");
  }
  const AdminReport report = run.get();
  for (const char* what : {"cluster mode", "module search", "index products", "library js", "socket-mark-id",
                           "user odd", "type TSDB-TYPE, which the sample has in 1 key, such as odd\\x0akey"})
    EXPECT_EQ(report.count("problem", what), 1) << what << report;
  EXPECT_EQ(report.count("problem"), 7);
  EXPECT_EQ(report.count("warning", "search-password"), 1);
  EXPECT_EQ(report.output.find("hunter2"), std::string::npos);
}

TEST(Preflight, EstimatesWhatAerieReallyUsesFromACappedSample) {
  const std::string redis = redis_binary();
  if (redis.empty()) return;
  const ServerProcess source({.binary = redis});
  const ServerProcess aerie;
  RawClient source_client = source.connect();
  RawClient aerie_client = aerie.connect();
  const std::int64_t used_before = aerie_client.info_number("used_memory");
  fill(source_client, 20'000);
  fill(aerie_client, 20'000);
  const auto used = static_cast<double>(aerie_client.info_number("used_memory") - used_before);
  const AdminReport report = preflight(source, "", {"--sample", "2000"});
  EXPECT_EQ(report.number("/keys_sampled"), 2000) << report;
  EXPECT_TRUE(source_client.run("INFO commandstats").contains("cmdstat_dump:calls=2000,"));
  EXPECT_NEAR(static_cast<double>(report.number("/estimated_memory")), used, used * 0.15);
}

TEST(Preflight, DoesNotDumpABigKey) {
  const ServerProcess server;
  RawClient client = server.connect();
  client.run("SETRANGE big 3000000 x");
  EXPECT_GT(preflight(server).number("/estimated_memory"), 3'000'000);
  EXPECT_FALSE(client.run("INFO commandstats").contains("cmdstat_dump"));
}

TEST(Preflight, SaysWhatARestrictedUserCannotRead) {
  for (const std::string& binary : loading_servers()) {
    const ServerProcess server({.binary = binary, .config = "user reader on >hunter2 ~open:* +@read +info"});
    server.connect().run("MSET open:1 a closed:1 b");
    const AdminReport report = preflight(server, "reader@", {}, {"AERIE_ADMIN_PASSWORD=hunter2"});
    EXPECT_EQ(report.status, 1);
    EXPECT_EQ(report["/status"], "incomplete") << report;
    for (const char* what : {"the settings", "the ACL users", "the modules", "the functions", "closed:1"})
      EXPECT_EQ(report.count("unchecked", what), 1) << what << report;
    EXPECT_GT(report.number("/estimated_memory"), 0);
  }
}

TEST(Preflight, TakesThePasswordFromTheUrlOrTheEnvironmentAndNeverShowsIt) {
  const ServerProcess server({.config = "requirepass hunter2"});
  const std::vector<std::pair<int, AdminReport>> runs{
      {0, preflight(server, ":hunter2@")},
      {0, preflight(server, "", {}, {"REDISCLI_AUTH=hunter2"})},
      {2, preflight(server, ":hunter22@")},
      {2, preflight(server)}};
  for (const auto& [status, report] : runs) {
    EXPECT_EQ(report.status, status) << report;
    EXPECT_EQ(report.output.find("hunter2"), std::string::npos);
  }
}

TEST(Preflight, VerifiesTheCertificateAndItsHostName) {
  const Authority authority;
  const Identity identity = authority.issue("localhost");
  const Socket reserved = Socket::reserve_port();
  const std::string port = std::to_string(reserved.local_port());
  const ServerProcess server({.config = authority.settings() + "tls-port " + port + "\ntls-cert-file " +
                                        identity.certificate + "\ntls-key-file " + identity.key});
  const auto connect = [&](const std::string& host, const Authority& trusted) {
    return run_admin({"preflight", "rediss://" + host + ':' + port, "--cacert", trusted.certificate(),
                      "--cert", identity.certificate, "--key", identity.key});
  };
  const AdminReport good = connect("localhost", authority);
  EXPECT_EQ(good.status, 0) << good;
  for (const AdminReport& bad : {connect("127.0.0.1", authority), connect("localhost", Authority())}) {
    EXPECT_EQ(bad.status, 2);
    EXPECT_NE(bad["/summary"].find("certificate is refused"), std::string::npos) << bad;
  }
}

}  // namespace
}  // namespace aerie::test

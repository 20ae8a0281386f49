// Compares what the two servers say of themselves: their commands, their settings and INFO's fields.
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

using Rows = std::map<std::string, Reply>;

const std::set<std::string> left_out = {"pfdebug", "pfselftest"};
const std::set<std::string> aeries_own = {"rm", "memory|topkeys", "memory|prefixes"};

// A key specification's notes are prose.
Reply without_notes(const Reply& spec) {
  const auto& parts = spec.elements();
  return Reply({parts.begin() + (parts[0] == "notes" ? 2 : 0), parts.end()}, spec.type());
}

// Commands and subcommands, by full name.
void collect(const Reply& commands, Rows& rows) {
  for (const Reply& command : commands.elements()) {
    std::vector<Reply> row = command.elements();
    collect(row.back(), rows);
    row.pop_back();
    std::vector<Reply> specs;
    for (const Reply& spec : row.back().elements()) specs.push_back(without_notes(spec));
    row.back() = Reply(specs, row.back().type());
    rows.emplace(command[0].text(), Reply(row));
  }
}

Rows rows_of(const ServerProcess& server) {
  RawClient client = server.connect();
  client.run("HELLO 3");
  Rows rows;
  collect(client.run("COMMAND"), rows);
  return rows;
}

class Catalogue : public testing::Test {
 protected:
  void SetUp() override {
    binary = redis_binary();
    if (!binary.empty()) redis.emplace(ServerOptions{.binary = binary});
  }

  std::string binary;
  std::optional<ServerProcess> redis;
  ServerProcess aerie;
};

TEST_F(Catalogue, EveryCommandHasRedisArityFlagsCategoriesTipsAndKeys) {
  const std::string valkey = valkey_binary();
  if (valkey.empty()) return;
  Rows expected = rows_of(*redis);
  // What only Valkey has.
  expected.merge(rows_of(ServerProcess({.binary = valkey})));
  for (const auto& [name, row] : rows_of(aerie)) {
    // The reference server is built without the modules for JSON and the probabilistic types.
    if (name.find('.') != std::string::npos || aeries_own.contains(name)) continue;
    ASSERT_TRUE(expected.contains(name)) << name;
    EXPECT_TRUE(row.bytes() == expected.at(name).bytes())
        << "Aerie: " << row << "\nRedis: " << expected.at(name);
  }
}

TEST_F(Catalogue, OnlyTheDocumentedCommandsAreMissing) {
  const Rows ours = rows_of(aerie);
  for (const auto& [name, row] : rows_of(*redis))
    EXPECT_TRUE(ours.contains(name) || left_out.contains(name.substr(0, name.find('|')))) << name;
}

TEST_F(Catalogue, EverySettingOfRedisIsKnown) {
  const std::vector<std::string> pairs = redis->connect().run("CONFIG GET *").strings();
  RawClient client = aerie.connect();
  for (std::size_t at = 0; at < pairs.size(); at += 2)
    EXPECT_EQ(client.call({"CONFIG", "GET", pairs[at]}).size(), 2U) << pairs[at];
}

TEST_F(Catalogue, InfoHasEveryFieldOfRedisButThoseOfMachineryThatAerieLacks) {
  const std::regex lacking(
      "active_clients|.*active_defrag_(hits|misses|key_.*|time)|allocator_muzzy|atomicvar_api|"
      "avg_pipeline_.*|dump_payload_sanitizations|eventloop_cycles_with_clients_processing|"
      "expired_.*(perc|count)|io_threaded_total_prefetch_.*|mem_clients_normal_.*|mem_"
      "cluster_slot_.*|mem_replica_full_sync_buffer|reply_buffer_.*|total_client_processing_events");
  const auto names_in = [](RawClient client) {
    client.run("SET key value");
    std::istringstream lines(client.run("INFO").text());
    std::set<std::string> names;
    for (std::string line; std::getline(lines, line);)
      names.insert(line.substr(0, line.find_first_of(":\r")));
    return names;
  };
  const std::set<std::string> ours = names_in(aerie.connect());
  for (const std::string& name : names_in(redis->connect()))
    EXPECT_TRUE(ours.contains(name) || std::regex_match(name, lacking)) << name;
}

TEST_F(Catalogue, RedisOwnConfigurationFileStartsTheServer) {
  const std::string file = std::filesystem::canonical(binary).parent_path() / "../etc/redis.conf";
  if (!file_exists(file)) GTEST_SKIP() << "there is no " << file;
  // Its folder need not exist.
  std::string text = read_file(file);
  text.insert(text.find("\ndir ") + 1, "# ");
  ServerProcess server({.config = text, .start = false});
  server.options().arguments = {"--port",      std::to_string(server.port()),
                                "--bind",      "127.0.0.1",
                                "--dir",       server.path(""),
                                "--pidfile",   server.path("pid"),
                                "--logfile",   "",
                                "--daemonize", "no"};
  server.start();
  EXPECT_EQ(server.connect().run("CONFIG GET latency-monitor-threshold"),
            array("latency-monitor-threshold", "0"));
}

}  // namespace
}  // namespace aerie::test

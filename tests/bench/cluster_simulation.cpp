// Usage: aerie-cluster-simulation NODES
// Simulates that many nodes, half of them replicas, with the default node timeout and a network that takes 1
// ms.
#include <fmt/core.h>

#include <cstdio>

#include "base/numbers.h"
#include "server/process/log.h"
#include "tests/server/cluster/simulation.h"

int main(int argc, char** argv) try {
  using namespace std::chrono_literals;
  const std::int64_t nodes = argc == 2 ? aerie::parse_integer(argv[1]).value_or(0) : 0;
  if (nodes < 6 || nodes > 2000)
    throw std::runtime_error("usage: aerie-cluster-simulation NODES, from 6 to 2000");
  aerie::log::set_level(aerie::log::Level::nothing);
  aerie::test::SimulatedCluster world(
      {.shards = static_cast<std::size_t>(nodes) / 2, .node_timeout = 15s, .is_faithful = false});
  const auto converge = [&](const char* what, const auto& has_begun) {
    const auto took = world.run_until([&] { return has_begun() && world.has_converged(); }, 10min).value();
    fmt::print("{}: {:.2f} s\n", what, std::chrono::duration<double>(took).count());
    std::fflush(stdout);
  };
  converge("from the first MEET until all agree", [] { return true; });
  constexpr std::chrono::seconds window = 15s;
  world.run_for(window);
  world.bytes_sent = 0;
  world.run_for(window);
  fmt::print("sent by an idle node: {} bytes a second\n", world.bytes_sent / world.size() / window.count());
  world.crash(0);
  converge("from a primary's crash until all know its successor", [&] { return world.elections_won > 0; });
  return world.violations.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

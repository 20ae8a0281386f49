#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/support/redis_8_contents.h"
#include "tests/support/reply.h"

namespace aerie::test {

// A value of each type and encoding, for tests of the ways in which values are saved.
struct Sample {
  std::string key;
  // The oldest RDB version that holds it.
  int version;
  std::vector<std::vector<std::string>> commands;

  template <class Client>
  void make(Client& client) const {
    for (const auto& command : commands) require_success(client.call(command));
  }
  static void require_success(const Reply& reply);
};

// The big ones take many slices to write and to read.
const std::vector<Sample>& small_samples();
// These are of the types that the reference servers have with no module.
const std::vector<Sample>& core_samples();
const std::vector<Sample>& all_samples();

Reply without_nodes(const Reply& stream_info);

// All that a client can see of a value but how it is stored, in an order that does not depend on the server.
template <class Client>
Reply content_of(Client& client, const std::string& key) {
  const std::string type = client.call({"TYPE", key}).text();
  if (const auto content = content_of_redis_8_type(client, key, type)) return *content;
  if (type == "list") return client.call({"LRANGE", key, "0", "-1"});
  if (type == "set") return client.call({"SMEMBERS", key}).sorted();
  if (type == "zset") return client.call({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  if (type == "stream") return without_nodes(client.call({"XINFO", "STREAM", key, "FULL", "COUNT", "0"}));
  if (type != "hash") return client.call({"GET", key});
  const Reply pairs = client.call({"HGETALL", key}).sorted_pairs();
  std::vector<std::string> times{"HPEXPIRETIME", key, "FIELDS", std::to_string(pairs.size() / 2)};
  for (std::size_t index = 0; index < pairs.size(); index += 2) times.push_back(pairs[index].text());
  return array(pairs, client.call(times));
}

}  // namespace aerie::test

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/reply.h"

namespace aerie::test {

// All that a value of one of the types that came with Redis 8 holds. Nothing for an older type.
template <class Client>
std::optional<Reply> content_of_redis_8_type(Client& client, const std::string& key,
                                             const std::string& type) {
  if (type == "array")
    return array(client.call({"ARSCAN", key, "0", "18446744073709551614"}), client.call({"ARNEXT", key}));
  if (type == "ReJSON-RL") return client.call({"JSON.GET", key});
  // The filters and sketches show their state in no other way.
  if (type.starts_with("MBbloom") || type.ends_with("-TYPE")) return client.call({"DUMP", key});
  if (type != "vectorset") return std::nullopt;
  std::vector<Reply> elements;
  for (const std::string& name : client.call({"VRANGE", key, "-", "+"}).strings())
    elements.push_back(array(name, client.call({"VEMB", key, name}), client.call({"VGETATTR", key, name})));
  return Reply(std::move(elements));
}

}  // namespace aerie::test

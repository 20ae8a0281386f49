#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/redis_8_contents.h"
#include "tests/support/reply.h"

namespace aerie::test {

// All that a server holds, as "database key" and a text that is the same whenever the data is.
using Contents = std::map<std::string, std::string>;

// Without what depends on the clock or on how the entries are kept.
template <class Client>
std::string content_of_stream(Client& client, const std::string& key) {
  const Reply info = client.call({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
  std::string text;
  const auto add = [&](const Reply& map, const std::vector<std::string>& names) {
    for (const std::string& name : names) text += map.field(name).bytes();
  };
  add(info, {"last-generated-id", "max-deleted-entry-id", "entries-added", "entries"});
  for (const Reply& group : info.field("groups").elements()) {
    add(group, {"name", "last-delivered-id", "entries-read"});
    for (const Reply& pending : group.field("pending").elements())
      text += pending[0].bytes() + pending[1].bytes() + pending[3].bytes();
    for (const Reply& consumer : group.field("consumers").elements()) add(consumer, {"name", "pel-count"});
  }
  return text;
}

template <class Client>
std::string content_of_hash(Client& client, const std::string& key) {
  const Reply pairs = client.call({"HGETALL", key}).sorted_pairs();
  std::vector<std::string> words{"HPEXPIRETIME", key, "FIELDS", std::to_string(pairs.size() / 2)};
  for (std::size_t index = 0; index < pairs.size(); index += 2) words.push_back(pairs[index].text());
  return pairs.bytes() + client.call(words).bytes();
}

template <class Client>
std::string content_of(Client& client, const std::string& key) {
  const std::string type = client.call({"TYPE", key}).text();
  const std::string head = type + " " + client.call({"PEXPIRETIME", key}).to_string() + " ";
  if (const auto content = content_of_redis_8_type(client, key, type)) return head + content->bytes();
  if (type == "list") return head + client.call({"LRANGE", key, "0", "-1"}).bytes();
  if (type == "set") return head + client.call({"SMEMBERS", key}).sorted().bytes();
  if (type == "zset") return head + client.call({"ZRANGE", key, "0", "-1", "WITHSCORES"}).bytes();
  if (type == "hash") return head + content_of_hash(client, key);
  if (type == "stream") return head + content_of_stream(client, key);
  return head + client.call({"GET", key}).bytes();
}

// Leaves database 0 selected.
template <class Client>
Contents contents(Client&& client, int databases = 4) {
  Contents all;
  for (int db = databases - 1; db >= 0; --db) {
    client.call({"SELECT", std::to_string(db)});
    for (const std::string& key : client.call({"KEYS", "*"}).strings()) {
      // KEYS lists a hash whose fields have all expired, until something looks at it.
      if (client.call({"EXISTS", key}) == 1) all[std::to_string(db) + " " + key] = content_of(client, key);
    }
  }
  const Reply libraries = client.call({"FUNCTION", "LIST", "WITHCODE"});
  for (const Reply& library : libraries.elements())
    all["library " + library.field("library_name").text()] = library.field("library_code").text();
  return all;
}

// Empty if they are equal.
inline std::string difference(const Contents& actual, const Contents& expected) {
  for (const auto& [key, text] : expected) {
    const auto found = actual.find(key);
    if (found == actual.end()) return "missing: " + key;
    if (found->second != text)
      return key + " is\n" + found->second.substr(0, 2000) + "\nbut should be\n" + text.substr(0, 2000);
  }
  for (const auto& [key, text] : actual) {
    if (!expected.contains(key)) return "extra: " + key;
  }
  return "";
}

// Some keys of every type, in two databases, and a function.
template <class Client>
void add_samples(Client&& client) {
  for (
      const char* line :
      {"SELECT 3",
       "SET elsewhere yes",
       "SELECT 0",
       "SET text hello",
       "SET number -12345",
       "SET doomed soon PXAT 4102444800000",
       "SETRANGE long 5000 end",
       "RPUSH list a 1 bb 22 ''",
       "SADD numbers 1 2 300000",
       "SADD words a b c",
       "HSET hash name ann age 30",
       "ZADD scores 1.5 a -inf b 3 c",
       "PFADD visitors a b c",
       "XADD events 1-1 kind first",
       "XADD events 2-1 kind second",
       "XADD events 3-1 other third",
       "XDEL events 2-1",
       "XGROUP CREATE events readers 0",
       "XREADGROUP GROUP readers ann COUNT 1 STREAMS events >",
       R"lua(FUNCTION LOAD "#!lua name=samples\nredis.register_function('one', function() return 1 end)")lua",
       R"lua(EVAL "for i = 1, 600 do redis.call('RPUSH', 'long-list', 'item' .. i) end" 0)lua",
       R"lua(EVAL "for i = 1, 600 do redis.call('SADD', 'big-set', 'member' .. i) end" 0)lua",
       R"lua(EVAL "for i = 1, 600 do redis.call('HSET', 'big-hash', 'field' .. i, i) end" 0)lua",
       R"lua(EVAL "for i = 1, 600 do redis.call('ZADD', 'big-zset', i / 4, 'member' .. i) end" 0)lua"}) {
    if (const Reply reply = client.run(line); reply.is_error())
      throw std::runtime_error(line + (": " + reply.text()));
  }
}

}  // namespace aerie::test

#include "tests/server/random_writes.h"

#include <algorithm>

namespace aerie::test {
namespace {

using std::to_string;
using Words = RandomWrites::Words;

constexpr std::size_t item_size = 60;
constexpr std::array groups{"g0", "g1", "g2"};
constexpr std::array consumers{"ann", "bob", "cy", "di"};

}  // namespace

std::string RandomWrites::item(std::size_t index) {
  return to_string(index) + std::string(item_size - 20 + index % 40, static_cast<char>('a' + index % 26));
}

bool RandomWrites::came_with_redis_8(std::string_view type) {
  return std::ranges::find(types, type) >= std::ranges::find(types, std::string_view("array"));
}

void RandomWrites::make(TestClient& client, std::string_view type) {
  const std::string key(type);
  const auto must = [&](const Words& words) { EXPECT_FALSE(client.call(words).is_error()) << words[0]; };
  must({"DEL", key});
  if (came_with_redis_8(type)) {
    for (const Words& words : recipe_of_redis_8_type(key)) must(words);
    return;
  }
  if (type == "string") return must({"SET", key, random_.bytes(items_ * item_size)});
  if (type == "stream") {
    for (std::size_t index = 1; index <= items_; ++index)
      must({"XADD", key, to_string(index), "field", item(index)});
    for (std::size_t index = 0; index < 200; ++index)
      must({"XADD", key, "IDMP", "p" + number(80), item(index), "*", "a", "b"});
    for (const char* group : {"g0", "g1"}) {
      must({"XGROUP", "CREATE", key, group, "0"});
      for (const char* consumer : consumers)
        must({"XREADGROUP", "GROUP", group, consumer, "COUNT", to_string(items_ / 6), "STREAMS", key, ">"});
    }
    return;
  }
  Words words{type == "list" ? "RPUSH" : type == "set" ? "SADD" : type == "zset" ? "ZADD" : "HSET", key};
  for (std::size_t index = 0; index < items_; ++index) {
    if (type == "zset") words.push_back(number(items_ / 3));
    words.push_back(item(index));
    if (type == "hash") words.push_back(to_string(index));
  }
  must(words);
  for (std::size_t left = type == "hash" ? items_ / 4 : 0; left > 0; --left)
    must({"HPEXPIRE", key, to_string(10 + random_.below(random_.one_in(2) ? 200 : 1'000'000)), "FIELDS", "1",
          any_item()});
}

Words RandomWrites::inside(std::string_view type) {
  if (came_with_redis_8(type)) return in_redis_8_type(std::string(type));
  if (type == "list") return in_list();
  if (type == "set") return in_set();
  if (type == "zset") return in_sorted_set();
  if (type == "hash") return in_hash();
  if (type == "stream") return random_.one_in(2) ? in_stream() : in_group();
  return in_string();
}

Words RandomWrites::in_list() {
  switch (random_.below(9)) {
    case 0: return {random_.one_in(2) ? "LPOP" : "RPOP", "list", to_string(any_count())};
    case 1:
      return {"LSET", "list", number(items_ / 2), random_.one_in(10) ? std::string(9000, 'x') : any_item()};
    case 2: return {"LINSERT", "list", "BEFORE", any_item(), any_item()};
    case 3: return {"LREM", "list", to_string(random_.between(-1, 1)), any_item()};
    case 4: return {"LTRIM", "list", to_string(any_count()), "-" + to_string(1 + any_count())};
    case 5: return {"LMOVE", "list", "list", "LEFT", "RIGHT"};
    default: break;
  }
  Words words{random_.one_in(2) ? "LPUSH" : "RPUSH", "list"};
  for (std::size_t left = 1 + any_count(); left > 0; --left) words.push_back(any_item());
  return words;
}

Words RandomWrites::in_set() {
  if (random_.one_in(4)) return {"SPOP", "set", to_string(any_count())};
  Words words{random_.one_in(2) ? "SREM" : "SADD", "set"};
  for (std::size_t left = 1 + any_count(); left > 0; --left) words.push_back(any_item());
  return words;
}

Words RandomWrites::in_sorted_set() {
  const std::size_t low = random_.below(items_ / 3);
  switch (random_.below(10)) {
    case 0: return {"ZREM", "zset", any_item(), any_item()};
    case 1: return {"ZINCRBY", "zset", to_string(random_.between(-50, 50)), any_item()};
    case 2: return {random_.one_in(2) ? "ZPOPMIN" : "ZPOPMAX", "zset", number(10)};
    case 3: return {"ZREMRANGEBYRANK", "zset", to_string(low), to_string(low + any_count())};
    case 4: return {"ZREMRANGEBYSCORE", "zset", to_string(low), to_string(low + any_count() / 3)};
    default: break;
  }
  Words words{"ZADD", "zset"};
  for (std::size_t left = 1 + any_count(); left > 0; --left)
    words.insert(words.end(), {number(items_ / 3), any_item()});
  return words;
}

Words RandomWrites::in_hash() {
  switch (random_.below(8)) {
    case 0:
      return {"HPEXPIRE", "hash", to_string(1 + random_.below(2000)), "FIELDS", "2", any_item(), any_item()};
    case 1: return {"HPERSIST", "hash", "FIELDS", "2", any_item(), any_item()};
    case 2: return {"HINCRBY", "hash", any_item(), "1"};
    case 3: return {"HSETEX", "hash", "KEEPTTL", "FIELDS", "1", any_item(), number(10'000)};
    case 4: return {"HSETEX", "hash", "PX", "500", "FIELDS", "1", any_item(), any_item()};
    default: break;
  }
  const bool deletes = random_.one_in(2);
  Words words{deletes ? "HDEL" : "HSET", "hash"};
  for (std::size_t left = 1 + any_count(); left > 0; --left) {
    words.push_back(any_item());
    if (!deletes) words.push_back(number(10'000));
  }
  return words;
}

Words RandomWrites::in_stream() {
  switch (random_.below(8)) {
    case 0: return {"XDEL", "stream", any_id(), any_id()};
    case 1: return {"XDELEX", "stream", "DELREF", "IDS", "1", any_id()};
    case 2:
      return {"XTRIM", "stream", "MINID", to_string(any_count()),
              random_.pick(std::array{"KEEPREF", "DELREF", "ACKED"})};
    case 3: return {"XTRIM", "stream", "MAXLEN", to_string(random_.one_in(60) ? 0 : items_ - any_count())};
    case 4: return {"XADD", "stream", "IDMP", "p" + number(100), item(random_.below(300)), "*", "a", "b"};
    case 5:
      if (random_.one_in(30)) return {"XCFGSET", "stream", "IDMP-MAXSIZE", to_string(1 + random_.below(100))};
      [[fallthrough]];
    default: return {"XADD", "stream", "*", "field", any_item()};
  }
}

Words RandomWrites::in_group() {
  const std::string group = random_.pick(groups);
  const std::string consumer = random_.one_in(5) ? "new" + number(100) : random_.pick(consumers);
  const std::string count = to_string(1 + any_count());
  switch (random_.below(12)) {
    case 0: return {"XREADGROUP", "GROUP", group, consumer, "COUNT", count, "STREAMS", "stream", ">"};
    case 1: return {"XREADGROUP", "GROUP", group, consumer, "COUNT", count, "STREAMS", "stream", any_id()};
    case 2: return {"XCLAIM", "stream", group, consumer, "0", any_id(), any_id(), "FORCE"};
    case 3: return {"XAUTOCLAIM", "stream", group, consumer, "0", any_id(), "COUNT", count};
    case 4: return {"XNACK", "stream", group, "FAIL", "IDS", "2", any_id(), any_id()};
    case 5: return {"XACKDEL", "stream", group, "DELREF", "IDS", "1", any_id()};
    case 6:
      return {"XGROUP", random_.one_in(10) ? "DELCONSUMER" : "CREATECONSUMER", "stream", group, consumer};
    case 7: return {"XGROUP", random_.one_in(4) ? "SETID" : "CREATE", "stream", group, any_id()};
    case 8:
      if (random_.one_in(10)) return {"XGROUP", "DESTROY", "stream", group};
      [[fallthrough]];
    default: return {"XACK", "stream", group, any_id(), any_id(), any_id()};
  }
}

Words RandomWrites::in_string() {
  const std::size_t size = items_ * item_size + 1000;
  switch (random_.below(5)) {
    case 0: return {"APPEND", "string", random_.bytes(any_count() * 10)};
    case 1: return {"SETBIT", "string", number(8 * size), number(2)};
    case 2:
      return {"BITFIELD", "string",         "SET", "i64", number(8 * size), "-1", "INCRBY",
              "u9",       number(8 * size), "3"};
    // Across the end of a page.
    case 3:
      return {"BITFIELD",  "string", "SET", "u63", to_string(8 * 4096 * (1 + random_.below(size / 4096)) - 3),
              number(1000)};
    default: return {"SETRANGE", "string", number(size), random_.bytes(any_count() * 5)};
  }
}

Words RandomWrites::on_keys() {
  const std::string key = any_key();
  switch (random_.below(14)) {
    case 0: return {"DEL", key};
    case 1: return {"RENAME", key, any_key()};
    case 2: return {"MOVE", key, number(4)};
    case 3: return {"COPY", key, any_key(), "DB", number(4), "REPLACE"};
    case 4: return {"SELECT", random_.one_in(3) ? number(4) : "0"};
    case 5: return {"SWAPDB", random_.one_in(10) ? "0" : "1", to_string(random_.between(1, 3))};
    case 6: return {"PEXPIRE", key, "5"};
    case 7: return {"APPEND", key, "more"};
    case 8: return {"EVAL", "return redis.call('SET', ARGV[1], 'undeclared')", "0", key};
    case 9: return {"EVAL", "for i = 1, 50 do redis.call('SET', ARGV[1] .. ':' .. i, i) end", "0", key};
    case 10: return {random_.one_in(25) ? (random_.one_in(4) ? "FLUSHALL" : "FLUSHDB") : "DBSIZE"};
    case 11: return {random_.one_in(10) ? "ZUNIONSTORE" : "ZINTERCARD", "zset", "1", "zset"};
    default: return {"SET", key, "new"};
  }
}

}  // namespace aerie::test

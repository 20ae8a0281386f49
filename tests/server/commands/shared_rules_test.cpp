// Rules that hold across command families, tried on every command that they concern. The expected values are
// Redis 8.8's.
#include <string>
#include <utility>

#include "server/core.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using SharedRules = ServerTest;

TEST_F(SharedRules, CountersReachBothEndsOfTheirRangeAndStayThere) {
  const Reply overflow = error("ERR increment or decrement would overflow");
  for (const auto& [edge, step] :
       {std::pair<std::string, std::string>{"9223372036854775807", "1"}, {"-9223372036854775808", "-1"}}) {
    run("FLUSHALL");
    EXPECT_EQ(call({"INCRBY", "n", edge}), std::stoll(edge));
    EXPECT_EQ(call({"HINCRBY", "h", "n", edge}), std::stoll(edge));
    EXPECT_EQ(call({"INCRBY", "n", step}), overflow);
    EXPECT_EQ(call({"HINCRBY", "h", "n", step}), overflow);
    EXPECT_EQ(run("HGET h n"), edge);
    EXPECT_EQ(call({"DECRBY", "n", step}), std::stoll(edge) - std::stoll(step));
  }
}

TEST_F(SharedRules, OnlyAPlainIntegerIsACounter) {
  for (const char* text : {"01", "+1", "-0", " 1", "1.0", "", "9223372036854775808"}) {
    call({"SET", "n", text});
    call({"HSET", "h", "n", text});
    EXPECT_EQ(run("DECR n"), error("ERR value is not an integer or out of range")) << text;
    EXPECT_EQ(run("HINCRBY h n 1"), error("ERR hash value is not an integer")) << text;
    EXPECT_EQ(run("GET n"), text);
  }
}

TEST_F(SharedRules, FloatSumsAreStoredAsTheyArePrinted) {
  for (const Lines& sum : {Lines{"1.1", "2.2", "3.3"},
                           {"0.250", "0.75", "1"},
                           {"0", "3e-9", "0.000000003"},
                           {"1e19", "1e19", "20000000000000000000"},
                           {"-0.5", "0.5", "0"}}) {
    call({"MSET", "a", sum[0], "b", sum[0]});
    call({"HSET", "h", "n", sum[0]});
    EXPECT_EQ(call({"INCRBYFLOAT", "a", sum[1]}), sum[2]);
    EXPECT_EQ(call({"INCREX", "b", "BYFLOAT", sum[1]})[0], sum[2]);
    EXPECT_EQ(call({"HINCRBYFLOAT", "h", "n", sum[1]}), sum[2]);
    EXPECT_EQ(run("MGET a b"), array(sum[2], sum[2]));
    EXPECT_EQ(run("HGET h n"), sum[2]);
  }
}

TEST_F(SharedRules, CombiningKeysCountsEachOnceAndRemovesThoseThatHaveExpired) {
  for (const char* command : {"SUNION a old none", "ZUNION 3 a old none"}) {
    run("SADD a 1");
    run("SADD old 2");
    run("PEXPIRE old 1");
    run("CONFIG RESETSTAT");
    advance(2ms);
    EXPECT_EQ(run(command), array("1"));
    const Reply stats = run("INFO stats");
    for (const char* field : {"keyspace_hits:1\r", "keyspace_misses:2\r", "expired_keys:1\r"})
      EXPECT_TRUE(stats.contains(field)) << command << ": " << field;
  }
}

TEST_F(SharedRules, ALongLifeIsKeptAndOneThatOverflowsChangesNothing) {
  for (const auto& [head, tail] : {std::pair<std::string, std::string>{"EXPIRE k ", ""},
                                   {"SETEX k ", " 2"},
                                   {"SET k 2 EX ", ""},
                                   {"GETEX k EX ", ""},
                                   {"MSETEX 1 k 2 EX ", ""},
                                   {"INCREX k EX ", ""}}) {
    run("SET k 1");
    // The first overflows as milliseconds, the second only once the present is added.
    for (const char* seconds : {"9223372036854776", "9223372036854775"})
      EXPECT_TRUE(run(std::string(head).append(seconds).append(tail)).is_error("ERR invalid expire time"))
          << head;
    EXPECT_EQ(run("GET k"), "1") << head;
    EXPECT_EQ(run("TTL k"), -1) << head;
    run(std::string(head).append("8000000000000000").append(tail));
    EXPECT_EQ(run("TTL k"), 8'000'000'000'000'000) << head;
  }
}

TEST_F(SharedRules, AFieldsLifeEndsAtTheLatestWhen46BitsOfMillisecondsDo) {
  run("HSET h f v");
  EXPECT_EQ(run("HPEXPIREAT h 70368744177663 FIELDS 1 f"), array(1));
  for (const char* line :
       {"HPEXPIREAT h 70368744177664 FIELDS 1 f", "HEXPIRE h 70368744177 FIELDS 1 f",
        "HGETEX h PX 9223372036854775807 FIELDS 1 f", "HSETEX h EXAT 70368744178 FIELDS 1 f w"})
    EXPECT_TRUE(run(line).is_error("ERR invalid expire time")) << line;
  EXPECT_EQ(run("HPEXPIRETIME h FIELDS 1 f"), array(70'368'744'177'663));
}

TEST_F(SharedRules, ChangingACollectionKeepsItsExpiry) {
  for (const auto& [making, changing] : {std::pair{"RPUSH k a b", "LTRIM k 0 0"},
                                         {"RPUSH k a", "RPOPLPUSH k k"},
                                         {"HSET k f 1", "HSETEX k EX 5 FIELDS 1 f 2"},
                                         {"SADD k 1", "SADD k word"},
                                         {"ZADD k 1 m", "GEOADD k 1 2 m"},
                                         {"XADD k * f v", "XTRIM k MAXLEN 0"},
                                         {"PFADD k a", "PFMERGE k other"}}) {
    run("DEL k");
    run(making);
    run("EXPIRE k 70");
    EXPECT_FALSE(run(changing).is_error()) << changing;
    EXPECT_EQ(run("TTL k"), 70) << changing;
  }
}

TEST_F(SharedRules, AStoredResultInheritsNoExpiry) {
  for (const char* line :
       {"SET text x EX 9", "SADD set 1", "EXPIRE set 9", "GEOADD geo 1 2 p", "EXPIRE geo 9"})
    run(line);
  for (const char* line :
       {"BITOP NOT k text", "SUNIONSTORE k set", "SINTERSTORE k set", "SDIFFSTORE k set", "SORT set STORE k",
        "ZUNIONSTORE k 1 geo", "ZINTERSTORE k 1 geo", "ZDIFFSTORE k 1 geo", "ZRANGESTORE k geo 0 -1",
        "GEOSEARCHSTORE k geo FROMMEMBER p BYRADIUS 1 km", "MSET k v"}) {
    run("SET k old EX 70");
    run(line);
    EXPECT_EQ(run("TTL k"), -1) << line;
  }
}

TEST_F(SharedRules, EveryScanKnowsTheWholeGlobSyntax) {
  for (const char* name : {"v1", "v5", "v*", "x/y"}) {
    call({"SET", name, "1"});
    call({"SADD", "set", name});
    call({"HSET", "hash", name, "1"});
    call({"ZADD", "zset", "1", name});
  }
  for (const auto& [pattern, name] : {std::pair{"v[0-3]", "v1"},
                                      {"v[^1*]", "v5"},
                                      {"v\\*", "v*"},
                                      {"x?y", "x/y"},
                                      {"*y", "x/y"},
                                      {"?[9-4]", "v5"}}) {
    EXPECT_EQ(call({"KEYS", pattern}), array(name));
    EXPECT_EQ(call({"SCAN", "0", "count", "500", "type", "STRING", "match", pattern}),
              array("0", array(name)));
    EXPECT_EQ(call({"SSCAN", "set", "0", "MATCH", pattern}), array("0", array(name)));
    EXPECT_EQ(call({"HSCAN", "hash", "0", "NOVALUES", "MATCH", pattern}), array("0", array(name)));
    EXPECT_EQ(call({"ZSCAN", "zset", "0", "MATCH", pattern}), array("0", array(name, "1")));
  }
  for (const std::string scan : {"SCAN", "SSCAN set", "HSCAN hash", "ZSCAN zset"}) {
    EXPECT_EQ(run(scan + " first"), error("ERR invalid cursor"));
    EXPECT_EQ(run(scan + " 0 COUNT -1"), error("ERR syntax error"));
  }
}

TEST_F(SharedRules, AConsumersCommandsAnnounceAMissingKeyAsReadsDo) {
  configure("notify-keyspace-events", "Em");
  TestClient listener = connect();
  listener.run("SUBSCRIBE __keyevent@0__:keymiss");
  for (const char* line :
       {"XLEN s", "XACK s g 1", "XACKDEL s g IDS 1 1", "XCLAIM s g c 0 1", "XAUTOCLAIM s g c 0 0"}) {
    run(line);
    EXPECT_EQ(listener.read(), array("message", "__keyevent@0__:keymiss", "s")) << line;
  }
  run("XDEL s 1");
  EXPECT_FALSE(listener.has_reply());
}

TEST_F(SharedRules, AnyCommandThatLacksItsArgumentsSpoilsATransaction) {
  for (const Command& command : core().commands.all()) {
    if (command.accepts(1) || command.full_name != command.name) continue;
    run("MULTI");
    EXPECT_EQ(run(command.name),
              error("ERR wrong number of arguments for '" + command.full_name + "' command"));
    EXPECT_TRUE(run("EXEC").is_error("EXECABORT ")) << command.name;
  }
}

}  // namespace
}  // namespace aerie::test

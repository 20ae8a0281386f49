// The exact types of replies, which client libraries turn into values and exceptions. The expected bytes are
// Redis 8.8's.
#include <initializer_list>
#include <regex>
#include <string>
#include <string_view>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

// A space stands for each CRLF, and the last is left out.
struct Shape {
  std::string_view command;
  std::string resp2;
  std::string resp3;
};

class ReplyShapes : public ServerTest {
 protected:
  void add_one_of_each() {
    run("FLUSHALL");
    for (const char* line : {"SET text 5", "RPUSH list a", "HSET hash f v", "SADD set m", "ZADD zset 2.5 m",
                             "GEOADD geo 1 2 p", "XADD log 1-0 f v", "XGROUP CREATE log g 0"})
      run(line);
  }

  void expect_shape(std::string_view command, const std::string& shape) {
    static const std::regex space(" ");
    const std::string bytes = std::regex_replace(shape + " ", space, "\r\n");
    add_one_of_each();
    EXPECT_EQ(run_raw(command), bytes) << command;
    add_one_of_each();
    run("MULTI");
    run(command);
    EXPECT_EQ(run_raw("EXEC"), "*1\r\n" + bytes) << command;
  }

  void expect_shapes(std::initializer_list<Shape> shapes) {
    for (const Shape& shape : shapes) expect_shape(shape.command, shape.resp2);
    use_resp3();
    for (const Shape& shape : shapes) expect_shape(shape.command, shape.resp3);
  }
};

TEST_F(ReplyShapes, EachCommandHasItsOwnKindOfNothing) {
  expect_shapes({
      {"GET no", "$-1", "_"},
      {"GETDEL no", "$-1", "_"},
      {"GETEX no PERSIST", "$-1", "_"},
      {"GETRANGE no 0 1", "$0 ", "$0 "},
      {"MGET no", "*1 $-1", "*1 _"},
      {"SET text v NX", "$-1", "_"},
      {"SET no v GET", "$-1", "_"},
      {"DIGEST no", "$-1", "_"},
      {"DUMP no", "$-1", "_"},
      {"OBJECT ENCODING no", "$-1", "_"},
      {"KEYS no", "*0", "*0"},
      {"SORT no", "*0", "*0"},
      {"SORT list BY x GET no*", "*1 $-1", "*1 _"},
      {"BITFIELD text OVERFLOW FAIL INCRBY u2 0 9", "*1 $-1", "*1 _"},
      {"RPOP no", "$-1", "_"},
      {"RPOP no 1", "*-1", "_"},
      {"RPOP list 0", "*0", "*0"},
      {"LMPOP 1 no RIGHT", "*-1", "_"},
      {"LMOVE no list LEFT LEFT", "$-1", "_"},
      {"LINDEX list 5", "$-1", "_"},
      {"LPOS list b", "$-1", "_"},
      {"LPOS list b COUNT 1", "*0", "*0"},
      {"LRANGE no 0 -1", "*0", "*0"},
      {"HGET hash no", "$-1", "_"},
      {"HMGET no f", "*1 $-1", "*1 _"},
      {"HGETALL no", "*0", "%0"},
      {"HKEYS no", "*0", "*0"},
      {"HRANDFIELD no", "$-1", "_"},
      {"HRANDFIELD no 1", "*0", "*0"},
      {"HGETDEL no FIELDS 1 f", "*1 $-1", "*1 _"},
      {"SPOP no", "$-1", "_"},
      {"SPOP no 1", "*0", "~0"},
      {"SRANDMEMBER no", "$-1", "_"},
      {"SRANDMEMBER no 1", "*0", "*0"},
      {"SINTER set no", "*0", "~0"},
      {"ZSCORE zset no", "$-1", "_"},
      {"ZREVRANK zset no", "$-1", "_"},
      {"ZREVRANK zset no WITHSCORE", "*-1", "_"},
      {"ZADD zset NX INCR 1 m", "$-1", "_"},
      {"ZPOPMAX no", "*0", "*0"},
      {"ZMPOP 1 no MIN", "*-1", "_"},
      {"ZRANDMEMBER no", "$-1", "_"},
      {"ZRANDMEMBER no 1", "*0", "*0"},
      {"ZSCAN no 0", "*2 $1 0 *0", "*2 $1 0 *0"},
      {"GEOPOS geo no", "*1 *-1", "*1 _"},
      {"GEOHASH geo no", "*1 $-1", "*1 _"},
      {"GEODIST geo p no", "$-1", "_"},
      {"XADD no NOMKSTREAM * f v", "$-1", "_"},
      {"XRANGE no - +", "*0", "*0"},
      {"XRANGE log - + COUNT 0", "*-1", "_"},
      {"XREAD STREAMS log 1", "*-1", "_"},
      {"XPENDING log g", "*4 :0 $-1 $-1 *-1", "*4 :0 _ _ _"},
      {"XPENDING log g - + 1", "*0", "*0"},
  });
}

TEST_F(ReplyShapes, Resp3HasMapsSetsPairsAndDoublesOnlyWhereRedisDoes) {
  expect_shapes({
      {"HGETALL hash", "*2 $1 f $1 v", "%1 $1 f $1 v"},
      {"HRANDFIELD hash 1 WITHVALUES", "*2 $1 f $1 v", "*1 *2 $1 f $1 v"},
      {"HINCRBYFLOAT hash n 0.5", "$3 0.5", "$3 0.5"},
      {"INCRBYFLOAT text 0.5", "$3 5.5", "$3 5.5"},
      {"SMEMBERS set", "*1 $1 m", "~1 $1 m"},
      {"SUNION set no", "*1 $1 m", "~1 $1 m"},
      {"SPOP set 1", "*1 $1 m", "~1 $1 m"},
      {"SRANDMEMBER set 1", "*1 $1 m", "*1 $1 m"},
      {"ZINCRBY zset 1 m", "$3 3.5", ",3.5"},
      {"ZMSCORE zset m no", "*2 $3 2.5 $-1", "*2 ,2.5 _"},
      {"ZRANK zset m WITHSCORE", "*2 :0 $3 2.5", "*2 :0 ,2.5"},
      {"ZREVRANGE zset 0 0 WITHSCORES", "*2 $1 m $3 2.5", "*1 *2 $1 m ,2.5"},
      {"ZRANGEBYSCORE zset 0 9 WITHSCORES", "*2 $1 m $3 2.5", "*1 *2 $1 m ,2.5"},
      {"ZDIFF 1 zset WITHSCORES", "*2 $1 m $3 2.5", "*1 *2 $1 m ,2.5"},
      {"ZRANDMEMBER zset 1 WITHSCORES", "*2 $1 m $3 2.5", "*1 *2 $1 m ,2.5"},
      {"ZPOPMAX zset", "*2 $1 m $3 2.5", "*2 $1 m ,2.5"},
      {"ZPOPMAX zset 1", "*2 $1 m $3 2.5", "*1 *2 $1 m ,2.5"},
      {"BZPOPMIN zset 0", "*3 $4 zset $1 m $3 2.5", "*3 $4 zset $1 m ,2.5"},
      {"ZMPOP 1 zset MIN", "*2 $4 zset *1 *2 $1 m $3 2.5", "*2 $4 zset *1 *2 $1 m ,2.5"},
      {"ZSCAN zset 0", "*2 $1 0 *2 $1 m $3 2.5", "*2 $1 0 *2 $1 m $3 2.5"},
      {"GEODIST geo p p", "$6 0.0000", "$6 0.0000"},
      {"XREAD STREAMS log 0", "*1 *2 $3 log *1 *2 $3 1-0 *2 $1 f $1 v",
       "%1 $3 log *1 *2 $3 1-0 *2 $1 f $1 v"},
      {"XREADGROUP GROUP g c STREAMS log 0", "*1 *2 $3 log *0", "%1 $3 log *0"},
      {"CONFIG GET timeout", "*2 $7 timeout $1 0", "%1 $7 timeout $1 0"},
  });
}

TEST_F(ReplyShapes, AnErrorKeepsItsCodeThroughTransactionsAndScripts) {
  add_one_of_each();
  const auto expect_code = [&](std::string_view code, const std::string& line) {
    EXPECT_TRUE(run(line).is_error(code)) << line;
    EXPECT_TRUE(run("EVAL 'return redis.call(unpack(ARGV))' 0 " + line).is_error(code)) << line;
    EXPECT_TRUE(run("EVAL 'return redis.pcall(unpack(ARGV))' 0 " + line).is_error(code)) << line;
    run("MULTI");
    run(line);
    EXPECT_TRUE(run("EXEC")[0].is_error(code)) << line;
  };
  for (const char* line : {"INCR list", "LLEN hash", "HLEN set", "SCARD zset", "ZCARD log", "XLEN text",
                           "GEOPOS list p", "BITCOUNT set", "PFCOUNT text", "SORT hash"})
    expect_code("WRONGTYPE ", line);
  for (const char* line : {"XREADGROUP GROUP no c STREAMS log >", "XPENDING log no", "XCLAIM log no c 0 1-0",
                           "XAUTOCLAIM log no c 0 0", "XGROUP SETID log no 0", "XINFO CONSUMERS log no"})
    expect_code("NOGROUP ", line);
  expect_code("BUSYGROUP ", "XGROUP CREATE log g $");
  expect_code("BUSYKEY ", "RESTORE text 0 x");
  EXPECT_TRUE(run("EVALSHA_RO " + std::string(40, '0') + " 0").is_error("NOSCRIPT "));
}

TEST_F(ReplyShapes, ASubscribersPingIsAnArrayOnlyInResp2) {
  EXPECT_EQ(run_raw("SUNSUBSCRIBE"), "*3\r\n$12\r\nsunsubscribe\r\n$-1\r\n:0\r\n");
  run("SSUBSCRIBE a");
  EXPECT_EQ(run_raw("PING x"), "*2\r\n$4\r\npong\r\n$1\r\nx\r\n");
  EXPECT_EQ(run("RESET"), "RESET");
  use_resp3();
  EXPECT_EQ(run("PSUBSCRIBE a").type(), ReplyType::push);
  EXPECT_EQ(run_raw("PING"), "+PONG\r\n");
  EXPECT_EQ(run_raw("GET a"), "_\r\n");
}

TEST_F(ReplyShapes, HelloLogsInNamesAndSwitchesOrDoesNoneOfThem) {
  configure("requirepass", "tulip");
  TestClient guest = connect();
  EXPECT_TRUE(guest.run("HELLO 3 SETNAME early").is_error("NOAUTH "));
  EXPECT_TRUE(guest.run("HELLO 3 SETNAME early AUTH default rose").is_error("WRONGPASS "));
  EXPECT_TRUE(guest.run("HELLO 1 AUTH default tulip").is_error("NOPROTO "));
  EXPECT_TRUE(guest.run("HELLO 3 AUTH default tulip SETNAME 'a b'").is_error("ERR Client names"));
  EXPECT_TRUE(guest.run("PING").is_error("NOAUTH "));
  EXPECT_EQ(guest.run("AUTH tulip"), "OK");
  EXPECT_EQ(guest.run_raw("CLIENT GETNAME"), "$-1\r\n");

  TestClient member = connect();
  const Reply greeting = member.run("hello 3 setname shop auth default tulip");
  EXPECT_EQ(greeting.type(), ReplyType::map);
  EXPECT_EQ(greeting, array("server", "redis", "version", "8.8.0", "proto", 3, "id", member.run("CLIENT ID"),
                            "mode", "standalone", "role", "master", "modules", run("MODULE LIST")));
  EXPECT_EQ(member.run("CLIENT GETNAME"), "shop");
  EXPECT_EQ(member.run("HELLO 2").type(), ReplyType::array);
}

}  // namespace
}  // namespace aerie::test

// A handler goes on past a bad argument, so these spoil each word of valid requests and see that nothing
// comes of it.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "protocol/words.h"
#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

constexpr std::array valid_requests{"SET string 2 XX GET EX 10",
                                    "SETEX string 10 2",
                                    "GETEX string PX 10",
                                    "MSET string 2 new 3",
                                    "MSETEX 2 string 2 new 3 EX 10",
                                    "INCRBY string 2",
                                    "DECRBY new 2",
                                    "INCRBYFLOAT string 2",
                                    "INCREX string BYINT 2 EX 10",
                                    "SETRANGE string 1 x",
                                    "SETBIT new 7 1",
                                    "BITFIELD string SET u8 0 1",
                                    "EXPIRE string 10 NX",
                                    "COPY string new DB 1",
                                    "LPOP list 2",
                                    "LSET list 0 x",
                                    "LTRIM list 1 1",
                                    "LREM list 1 a",
                                    "LINSERT list BEFORE a x",
                                    "LMOVE list new LEFT RIGHT",
                                    "BLMOVE list new LEFT RIGHT 1",
                                    "LMPOP 1 list LEFT COUNT 2",
                                    "BLMPOP 1 1 new LEFT COUNT 2",
                                    "SORT list LIMIT 0 1 ALPHA STORE string",
                                    "SPOP set 2",
                                    "HSET hash f 2",
                                    "HINCRBY hash f 2",
                                    "HINCRBYFLOAT hash f 2",
                                    "HEXPIRE hash 10 FIELDS 1 f",
                                    "HSETEX hash EX 10 FIELDS 1 f 2",
                                    "HGETEX hash EX 10 FIELDS 1 f",
                                    "HGETDEL hash FIELDS 1 f",
                                    "ZADD zset GT 2 a 3 c",
                                    "ZINCRBY zset 2 a",
                                    "ZPOPMIN zset 2",
                                    "ZMPOP 1 zset MIN COUNT 2",
                                    "ZREMRANGEBYSCORE zset 0 5",
                                    "ZREMRANGEBYLEX zset [a [b",
                                    "ZREMRANGEBYRANK zset 0 1",
                                    "ZRANGESTORE string zset 0 5 BYSCORE LIMIT 0 1",
                                    "ZUNIONSTORE string 1 zset WEIGHTS 2",
                                    "GEOADD zset 1 2 c",
                                    "GEOSEARCHSTORE string zset FROMLONLAT 1 2 BYRADIUS 5 km COUNT 1",
                                    "XADD stream MAXLEN 1 LIMIT 0 * f v",
                                    "XTRIM stream MAXLEN 0",
                                    "XREADGROUP GROUP g bob COUNT 1 STREAMS stream >",
                                    "XCLAIM stream g bob 0 1-0",
                                    "XAUTOCLAIM stream g bob 0 0 COUNT 1",
                                    "XGROUP CREATE new g 0 MKSTREAM ENTRIESREAD 1",
                                    "XDELEX stream DELREF IDS 1 1-0",
                                    "ARSET array 0 x",
                                    "ARRING array 2 x"};

class DeferredErrors : public ServerTest {
 protected:
  void make_keys() {
    for (const char* line :
         {"FLUSHALL", "SET string 1", "RPUSH list a b c", "SADD set a b c", "HSET hash f 1",
          "ZADD zset 1 a 1 b", "XADD stream 1-0 f v", "XADD stream 2-0 f v", "XGROUP CREATE stream g 0",
          "XREADGROUP GROUP g ann COUNT 1 STREAMS stream >", "ARSET array 0 a b c"})
      ASSERT_FALSE(run(line).is_error()) << line;
    propagated();
    events();
  }

  // Whether it was refused.
  bool expect_no_trace_if_refused(const Lines& words) {
    make_keys();
    const Reply digest = run("DEBUG DIGEST");
    TestClient sender = connect();
    sender.send_words(words);
    if (!sender.has_reply() || !sender.read().is_error()) return false;
    SCOPED_TRACE(testing::PrintToString(words));
    EXPECT_FALSE(sender.has_reply());
    EXPECT_FALSE(sender.is_waiting());
    EXPECT_EQ(propagated(), Lines());
    EXPECT_EQ(events(), Lines());
    EXPECT_EQ(run("DEBUG DIGEST"), digest);
    return true;
  }
};

TEST_F(DeferredErrors, ARequestWithABadWordChangesNothing) {
  restart("enable-debug-command yes");
  for (const std::string line : valid_requests) {
    const Lines valid = *protocol::split_words(line);
    int refused = 0;
    for (std::size_t at = 1; at <= valid.size(); ++at) {
      for (const char* bad : {"junk", "", "-7"}) {
        Lines words = valid;
        words.resize(std::max(words.size(), at + 1));
        words[at] = bad;
        refused += expect_no_trace_if_refused(words) ? 1 : 0;
      }
    }
    EXPECT_GT(refused, 0) << line;
  }
}

TEST_F(DeferredErrors, ARequestThatTheDataRefusesChangesNothing) {
  restart("enable-debug-command yes");
  for (const char* line :
       {"XGROUP CREATE new g 0", "XGROUP SETID stream none 0", "XGROUP DESTROY new g",
        "XGROUP CREATECONSUMER stream none bob", "XGROUP DELCONSUMER list g ann", "GEOADD new 1 2 a 200 2 b",
        "GEOSEARCHSTORE string zset FROMMEMBER none BYRADIUS 5 km",
        "GEORADIUSBYMEMBER zset none 5 km STORE string", "VADD string VALUES 2 1 1 a",
        "CMS.INITBYDIM string 5 5", "TOPK.RESERVE string 5", "JSON.SET new .a 1"})
    EXPECT_TRUE(expect_no_trace_if_refused(*protocol::split_words(line))) << line;
}

TEST_F(DeferredErrors, TheFirstMistakeIsTheOneReported) {
  make_keys();
  EXPECT_EQ(run("SET string 1 NOW EX never"), error("ERR syntax error"));
  EXPECT_EQ(run("LRANGE string first 1"), error("ERR value is not an integer or out of range"));
  EXPECT_EQ(run("ZRANGE string low high BYSCORE LIMIT none 1"),
            error("ERR value is not an integer or out of range"));
  EXPECT_EQ(run("ZADD string NX XX GT one a"),
            error("ERR XX and NX options at the same time are not compatible"));
}

TEST_F(DeferredErrors, ABadArgumentLeavesItsKeysUnseenAndCountsOnce) {
  run("RPUSH list a");
  run("RPUSH old a");
  run("PEXPIRE old 1");
  advance(2ms);
  run("CONFIG RESETSTAT");
  for (const char* line : {"LRANGE list 0 last", "LRANGE old 0 last", "LRANGE none 0 last"})
    EXPECT_TRUE(run(line).is_error());
  const Reply stats = run("INFO everything");
  for (const char* field : {"keyspace_hits:0\r", "keyspace_misses:0\r", "expired_keys:0\r",
                            "total_error_replies:3\r", "failed_calls=3"})
    EXPECT_TRUE(stats.contains(field)) << field;
}

TEST_F(DeferredErrors, ACommandWithoutKeysStopsAtABadArgument) {
  run("SET key 1");
  EXPECT_TRUE(run("SELECT one").is_error());
  EXPECT_TRUE(run("FLUSHALL ASYNC NOW").is_error());
  EXPECT_EQ(run("GET key"), "1");
}

}  // namespace
}  // namespace aerie::test

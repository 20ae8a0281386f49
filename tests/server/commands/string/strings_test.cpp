#include <algorithm>
#include <string>
#include <vector>

#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {
namespace {

using Strings = ServerTest;

TEST_F(Strings, AppendGrowsThroughEveryForm) {
  std::string expected;
  for (int round = 0; round < 3000; ++round) {
    expected += "1234567";
    ASSERT_EQ(run("APPEND log 1234567"), expected.size());
    ASSERT_EQ(run("GET log"), expected);
  }
}

TEST_F(Strings, AppendIsAnnouncedAndPropagated) {
  events();
  propagated();
  run("APPEND log a");
  EXPECT_EQ(events(), Lines{"append log"});
  EXPECT_EQ(propagated(), Lines{"APPEND log a"});
}

TEST_F(Strings, SetHeedsItsConditions) {
  EXPECT_EQ(run("SET a 1 XX"), nil);
  EXPECT_EQ(run("SET a 1 IFEQ 1"), nil);
  EXPECT_EQ(run("SET a 1 NX"), "OK");
  EXPECT_EQ(run("SET a 9 NX GET"), "1");
  EXPECT_EQ(run("SET a 9 IFNE 1"), nil);
  EXPECT_EQ(run("SET a 2 IFEQ 1"), "OK");
  EXPECT_EQ(run("DIGEST a"), "fb95a7322f5da314");
  EXPECT_EQ(run("SET a 9 GET IFDNE abc"), error("ERR must be exactly 16 hexadecimal characters"));
  EXPECT_EQ(run("DELEX a IFNE 2"), 0);
  EXPECT_EQ(run("DELEX a IFDEQ FB95A7322F5DA314"), 1);
}

TEST_F(Strings, OnlyReplacingAValueDropsItsExpiry) {
  run("SET a 1 EX 100");
  for (const char* line : {"SET a 2 KEEPTTL", "MSETEX 1 a 3 KEEPTTL", "INCR a", "INCRBYFLOAT a 1", "INCREX a",
                           "APPEND a 0", "SETRANGE a 300 x", "SETBIT a 9000 1", "BITFIELD a SET u8 0 1"}) {
    EXPECT_FALSE(run(line).is_error()) << line;
    EXPECT_EQ(run("TTL a"), 100) << line;
  }
  run("GETSET a 1");
  EXPECT_EQ(run("TTL a"), -1);
}

TEST_F(Strings, NewerFormsArePropagatedAsOldOnes) {
  propagated();
  for (const char* line : {"SET a 1 EX 1 NX", "SET a 2 IFEQ 1 KEEPTTL", "GETEX a PERSIST", "GETEX a PX 5",
                           "INCREX a BYINT 3 EX 2", "INCRBYFLOAT a 0.5", "DELEX a IFNE 0",
                           "MSETEX 1 a 1 PX 7", "SET a 1 PXAT 1", "SET a 1 PXAT 1"}) {
    run(line);
  }
  EXPECT_EQ(propagated(), (Lines{"SET a 1 PXAT 1893456001000", "SET a 2 KEEPTTL", "PERSIST a",
                                 "PEXPIREAT a 1893456000005", "SET a 5 PXAT 1893456002000",
                                 "SET a 5.5 KEEPTTL", "DEL a", "SET a 1 PXAT 1893456000007", "DEL a"}));
}

TEST_F(Strings, AWriteOfSeveralKeysIsAllOrNothing) {
  run("SET b old");
  EXPECT_EQ(run("MSETNX a 1 b 2"), 0);
  EXPECT_EQ(run("MSETEX 2 b 2 a 1 XX"), 0);
  EXPECT_TRUE(run("MSET a 1 b").is_error("ERR wrong number of arguments"));
  EXPECT_TRUE(run("MSETEX 2 a 1 b 2 EX 0").is_error("ERR invalid expire time"));
  EXPECT_EQ(run("MGET a b"), array(nil, "old"));
}

TEST_F(Strings, RangesTakeExtremeOffsets) {
  EXPECT_EQ(run("SETRANGE a 9223372036854775807 \"\""), 0);
  EXPECT_TRUE(run("SETRANGE a 9223372036854775807 x").is_error("ERR string exceeds"));
  EXPECT_EQ(run("EXISTS a"), 0);
  run("SET a 123");
  EXPECT_EQ(run("SETRANGE a 4 x"), 5);
  EXPECT_EQ(run("GETRANGE a -9223372036854775808 9223372036854775807"), std::string("123\0x", 5));
  EXPECT_EQ(run("GETRANGE a 0 -100"), "1");
  EXPECT_EQ(run("GETRANGE a -50 -100"), "");
}

TEST_F(Strings, CountersStopAtTheirLimits) {
  run("SET a 9223372036854775807");
  EXPECT_EQ(run("INCR a"), error("ERR increment or decrement would overflow"));
  EXPECT_EQ(run("DECRBY b -9223372036854775808"), error("ERR decrement would overflow"));
  EXPECT_EQ(run("INCRBYFLOAT b inf"), error("ERR increment would produce NaN or Infinity"));
  EXPECT_EQ(run("INCREX a"), array(9223372036854775807, 0));
  EXPECT_EQ(run("INCREX b UBOUND 0 EX 5"), array(0, 0));
  EXPECT_EQ(run("EXISTS b"), 0);
}

TEST_F(Strings, FloatSumsHaveNoNoiseTrailingZerosOrExponent) {
  run("MSET price 0.1 whole 7.50");
  EXPECT_EQ(run("INCRBYFLOAT price 0.2"), "0.3");
  EXPECT_EQ(run("INCRBYFLOAT whole 2.5"), "10");
  EXPECT_EQ(run("INCR whole"), 11);
  EXPECT_EQ(run("INCRBYFLOAT big 4e18"), "4000000000000000000");
  EXPECT_EQ(run("INCRBYFLOAT small 2.5e-7"), "0.00000025");
}

TEST_F(Strings, IncrexLimitsARate) {
  EXPECT_EQ(run("INCREX hits BYINT 2 UBOUND 3 EX 10 ENX"), array(2, 2));
  advance(4s);
  EXPECT_EQ(run("INCREX hits BYINT 2 UBOUND 3 EX 10 ENX"), array(2, 0));
  EXPECT_EQ(run("INCREX hits BYINT 2 UBOUND 3 EX 10 ENX SATURATE"), array(3, 1));
  EXPECT_EQ(run("TTL hits"), 6);
  use_resp3();
  EXPECT_EQ(run_raw("INCREX hits BYFLOAT 0.5"), "*2\r\n,3.5\r\n,0.5\r\n");
}

// By the textbook's table, preferring to shorten `b`.
std::string common_subsequence(const std::string& a, const std::string& b) {
  std::vector lengths(a.size() + 1, std::vector<int>(b.size() + 1));
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      lengths[i][j] =
          a[i - 1] == b[j - 1] ? lengths[i - 1][j - 1] + 1 : std::max(lengths[i - 1][j], lengths[i][j - 1]);
    }
  }
  std::string common;
  for (std::size_t i = a.size(), j = b.size(); i > 0 && j > 0;) {
    if (a[i - 1] == b[j - 1]) {
      common.insert(common.begin(), a[--i]);
      --j;
    } else {
      --(lengths[i - 1][j] > lengths[i][j - 1] ? i : j);
    }
  }
  return common;
}

TEST_F(Strings, LcsAgreesWithThePlainTable) {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const auto text = [&, mask = (2 << round % 7) - 1] {
      std::string bytes = random.bytes(random.below(260));
      for (char& byte : bytes) byte = static_cast<char>(byte | ~mask);
      return bytes;
    };
    const std::string a = text();
    const std::string b = text();
    call({"MSET", "a", a, "b", b});
    ASSERT_EQ(run("LCS a b"), common_subsequence(a, b));
  }
}

TEST_F(Strings, LcsGivesPlacesAndRefusesHugeTables) {
  run("MSET a xxlateyy b plate-y");
  EXPECT_EQ(run("LCS a b IDX MINMATCHLEN 2 WITHMATCHLEN"),
            array("matches", Reply(std::vector{array(array(2, 5), array(1, 4), 4)}), "len", 5));
  run("SETRANGE a 20000 x");
  EXPECT_TRUE(run("LCS a a").is_error("ERR Insufficient memory"));
}

}  // namespace
}  // namespace aerie::test

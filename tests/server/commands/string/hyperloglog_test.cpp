#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using namespace std::string_literals;
using HyperLogLogs = ServerTest;

TEST_F(HyperLogLogs, TheBytesAreThoseThatRedisStores) {
  EXPECT_EQ(run("PFADD h a b c"), 1);
  EXPECT_EQ(run("PFADD h b"), 0);
  EXPECT_EQ(run("PFCOUNT h"), 3);
  EXPECT_EQ(run("GET h"), "HYLL\1\0\0\0\3\0\0\0\0\0\0\0\x60\xf3\x80\x50\xb1\x84\x4b\xfb\x80\x42\x5a"s);
}

TEST_F(HyperLogLogs, MergingIncludesTheTarget) {
  run("PFADD a 1 2");
  configure("hll-sparse-max-bytes", "0");
  run("PFADD b 2 3");
  EXPECT_EQ(run("PFCOUNT a b missing"), 3);
  EXPECT_EQ(run("PFMERGE a b"), "OK");
  EXPECT_EQ(run("PFCOUNT a"), 3);
  EXPECT_EQ(run("STRLEN a"), 12304);
}

TEST_F(HyperLogLogs, OnlyAFreshCountIsPropagated) {
  run("PFADD h a");
  propagated();
  run("PFCOUNT h");
  run("PFCOUNT h");
  EXPECT_EQ(propagated(), Lines{"PFCOUNT h"});
}

TEST_F(HyperLogLogs, ADamagedOneGivesAnErrorAndStaysAsItIs) {
  run("PFADD h a");
  run("APPEND h junk");
  const Reply before = run("GET h");
  for (const char* line : {"PFADD h b", "PFCOUNT h", "PFCOUNT h h", "PFMERGE other h", "PFMERGE h"}) {
    EXPECT_EQ(run(line), error("INVALIDOBJ Corrupted HLL object detected")) << line;
  }
  EXPECT_EQ(run("MGET h other"), array(before, nil));
  run("SET h 1234567890123456789");
  EXPECT_EQ(run("PFADD h a"), error("WRONGTYPE Key is not a valid HyperLogLog string value."));
}

}  // namespace
}  // namespace aerie::test

#include <string>

#include "tests/server/fixture.h"

namespace aerie::test {
namespace {

using Bitmaps = ServerTest;

TEST_F(Bitmaps, SetbitIsAChangeOnlyIfTheStringDiffers) {
  events();
  for (const char* line : {"SETBIT a 1 0", "SETBIT a 1 0", "SETBIT a 1 1", "SETBIT a 9 0"})
    EXPECT_EQ(run(line), 0);
  EXPECT_EQ(run("SETBIT a 1 1"), 1);
  EXPECT_EQ(events().size(), 3);
  EXPECT_EQ(run("GET a"), std::string("@\0", 2));
}

TEST_F(Bitmaps, AnIntegerIsItsDigits) {
  run("SET a 12");
  EXPECT_EQ(run("BITCOUNT a"), 6);
  EXPECT_EQ(run("BITCOUNT a 3 -3 BIT"), 4);
  EXPECT_EQ(run("SETBIT a 15 1"), 0);
  EXPECT_EQ(run("INCR a"), 14);
}

TEST_F(Bitmaps, ZerosFollowAStringUnlessAnEndIsGiven) {
  call({"SET", "a", "\xff\xff"});
  EXPECT_EQ(run("BITPOS a 0 1"), 16);
  EXPECT_EQ(run("BITPOS a 0 1 -1"), -1);
  EXPECT_EQ(run("BITPOS a 0 2"), -1);
  EXPECT_EQ(run("BITPOS missing 0"), 0);
}

TEST_F(Bitmaps, BitopMayOverwriteASourceOrRemoveItsTarget) {
  run("MSET a 13 b 2");
  EXPECT_EQ(run("BITOP OR a a b"), 2);
  EXPECT_EQ(run("GET a"), "33");
  EXPECT_EQ(run("BITOP NOT a missing"), 0);
  EXPECT_EQ(run("EXISTS a"), 0);
}

TEST_F(Bitmaps, ExtremeOffsetsAreRefusedBeforeAnyWrite) {
  const Reply refusal = error("ERR bit offset is not an integer or out of range");
  EXPECT_EQ(run("SETBIT a 4294967296 1"), refusal);
  EXPECT_EQ(run("BITFIELD a SET u8 0 1 SET i64 #288230376151711744 1"), refusal);
  EXPECT_EQ(run("BITFIELD a GET i64 4294967295"), array(0));
  EXPECT_EQ(run("EXISTS a"), 0);
}

TEST_F(Bitmaps, FieldsOverflowAsAsked) {
  EXPECT_EQ(
      run("BITFIELD a SET i8 3 120 INCRBY i8 3 10 OVERFLOW SAT INCRBY i8 3 -10 OVERFLOW FAIL INCRBY i8 3 -1"),
      array(0, -126, -128, nil));
  EXPECT_EQ(run("BITFIELD b OVERFLOW SAT SET i64 1 9223372036854775807 INCRBY i64 1 9223372036854775807"),
            array(0, 9223372036854775807));
  EXPECT_EQ(run("BITFIELD c OVERFLOW SAT SET u8 0 -1 GET u8 0"), array(0, 255));
}

TEST_F(Bitmaps, AFailedFieldStillGrowsTheStringOnReplicas) {
  propagated();
  run("BITFIELD a OVERFLOW FAIL SET u2 8 9");
  EXPECT_EQ(run("STRLEN a"), 2);
  EXPECT_EQ(propagated().size(), 1);
}

}  // namespace
}  // namespace aerie::test

#include "server/scripting/long_brackets.h"

#include "tests/server/scripting/lua_fixture.h"

namespace aerie {
namespace {

using namespace std::string_literals;
using NestedBrackets = LuaTest;

TEST_F(NestedBrackets, EndAtTheFirstCloser) {
  EXPECT_EQ(eval("--[[ as in [[1,2], 3] ]] return 1"), "1");
  EXPECT_EQ(eval("return [[a[[b]] .. [[[[]] .. [[[c]]"), "a[[b[[[c");
  EXPECT_EQ(eval("return [[a[[b]]c]]"), "test:1: '<eof>' expected near 'c'");
  EXPECT_EQ(eval("return loadstring('return [[a[[b]]')()"), "a[[b");
}

TEST_F(NestedBrackets, MayHoldBracketsOfOtherLevels) {
  EXPECT_EQ(eval("return [[ [[ ]=] [==[ ]===]]"), " [[ ]=] [==[ ]===");
  EXPECT_EQ(eval("return [[ [[ ]=]]"), " [[ ]=");
}

TEST_F(NestedBrackets, AreOnlyTextInOtherStringsAndComments) {
  EXPECT_EQ(eval(R"(return '\'[[ [[ ]]' .. "\\" .. [[ [[ " ]] .. [=[ [[ [[ ]] ]=])"),
            R"('[[ [[ ]]\ [[ "  [[ [[ ]] )");
  EXPECT_EQ(eval("-- it's [[ [[\rreturn [[ -- [[ ]] ---[[ [[\n.. ']]'"), " -- [[ ]]");
}

TEST_F(NestedBrackets, KeepTheirLines) {
  EXPECT_EQ(eval("return [[\n[[\r\n]]"), "[[\n");
  EXPECT_EQ(eval("--[[\n[[\n]] local s = [[\n[[]]\nerror('here')"), "ERR test:5: here");
}

TEST_F(NestedBrackets, AreQuotedAsWrittenInASyntaxError) {
  EXPECT_EQ(eval("local [[a[[b]]"), "test:1: '<name>' expected near '[[a[[b]]'");
  EXPECT_EQ(eval("local [[a[[\0b]]"s), "test:1: '<name>' expected near '[[a[['");
  EXPECT_EQ(eval("--[[ [[ ]] local [=[a[[b]=]"), "test:1: '<name>' expected near '[=[a[[b]=]'");
  EXPECT_EQ(eval("return [[ [[\n]"), "test:2: unfinished long string near '<eof>'");
  EXPECT_EQ(eval("--[[ [["), "test:1: unfinished long comment near '<eof>'");
  EXPECT_EQ(eval("return select(2, loadstring('--[[ [[ ]] +'))"),
            "[string \"--[[ [[ ]] +\"]:1: unexpected symbol near '+'");
}

TEST(LongBrackets, TheLeveledSourceHasASizeLimit) {
  const LongBrackets brackets("f[[ [[ ]] f[=[]=]");
  EXPECT_EQ(brackets.leveled_source(21), "f[==[ [[ ]==] f[=[]=]");
  EXPECT_EQ(brackets.leveled_source(20), std::nullopt);
}

}  // namespace
}  // namespace aerie

#include "server/scripting/conversions.h"

#include "tests/server/scripting/lua_fixture.h"

namespace aerie {
namespace {

class Conversions : public LuaTest {
 protected:
  std::string write_top(bool resp3) {
    protocol::OutputBuffer buffer;
    protocol::ReplyWriter writer(buffer);
    writer.set_resp3(resp3);
    write_reply(lua_, writer, resp3);
    EXPECT_EQ(lua_gettop(lua_), Interpreter::globals_index);
    return buffer.take();
  }

  std::string reply_of(std::string_view source, bool resp3 = false) {
    EXPECT_TRUE(Interpreter::compile(lua_, source, "@test") && interpreter_.run(0));
    return write_top(resp3);
  }

  std::string through_lua(std::string_view resp, bool resp3) {
    push_reply(lua_, resp);
    return write_top(resp3);
  }

  lua_State* lua_ = interpreter_.state();
};

TEST_F(Conversions, AnArrayDropsFractionsAndEndsAtNil) {
  EXPECT_EQ(reply_of("return {2.9, -2.9, true, false, 'x', nil, 'cut'}"),
            "*5\r\n:2\r\n:-2\r\n:1\r\n$-1\r\n$1\r\nx\r\n");
  EXPECT_EQ(reply_of("return 0/0"), ":-9223372036854775808\r\n");
}

TEST_F(Conversions, RepliesComeBackUnchanged) {
  for (const char* resp : {"+OK\r\n", "-WRONGTYPE no\r\n", "*3\r\n:-5\r\n$-1\r\n*1\r\n$1\r\na\r\n"}) {
    EXPECT_EQ(through_lua(resp, false), resp);
  }
  for (const char* resp : {"_\r\n", "#f\r\n", ",1.5\r\n", "(123\r\n", "=6\r\ntxt:hi\r\n", "~1\r\n:1\r\n",
                           "%1\r\n$1\r\nk\r\n*1\r\n#t\r\n"}) {
    EXPECT_EQ(through_lua(resp, true), resp);
  }
  EXPECT_EQ(through_lua("|1\r\n:1\r\n:2\r\n:3\r\n", true), ":3\r\n");
}

TEST_F(Conversions, NoTextBreaksAReplyLine) {
  EXPECT_EQ(reply_of(R"(return {{err = 'a\r\nb\r\n'}, {ok = 'a\nb'}, {big_number = '1\r2'}})"),
            "*3\r\n-a  b\r\n+a b\r\n$3\r\n1 2\r\n");
}

TEST_F(Conversions, MetamethodsDoNotRun) {
  EXPECT_EQ(reply_of("return setmetatable({}, {__index = error})"), "*0\r\n");
}

TEST_F(Conversions, ACircularTableEndsInAnError) {
  for (const char* source :
       {"local t = {} t[1] = t t[2] = t return t", "local t = {} t.map = {[t] = t} return t"}) {
    const std::string reply = reply_of(source);
    EXPECT_TRUE(reply.ends_with("-ERR reached lua stack limit\r\n"));
    EXPECT_LT(reply.size(), 100'000U);
  }
}

TEST_F(Conversions, NumbersReachCommandsWithAllTheirDigits) {
  DoubleBuffer buffer;
  EXPECT_EQ(format_argument(3e8, buffer), "300000000");
  EXPECT_EQ(format_argument(1e18, buffer), "1000000000000000000");
  EXPECT_EQ(format_argument(0.1 + 0.2, buffer), "0.30000000000000004");
  EXPECT_EQ(format_argument(-0.0, buffer), "0");
}

}  // namespace
}  // namespace aerie

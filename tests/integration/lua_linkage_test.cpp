// What scripts do depends on which Lua the linker chose, and it can choose differently for each program. So
// these ask the server's own binary.
#include <gtest/gtest.h>

#include <string>

#include "tests/support/server_process.h"

namespace aerie::test {
namespace {

TEST(LuaLinkage, AnErrorFreesWhatALibraryHadEncoded) {
  if (sanitized) GTEST_SKIP() << "The sanitizers hold freed memory back";
  ServerProcess server;
  RawClient client = server.connect();
  const std::string text(100'000, 'x');
  for (const char* script :
       {"return cjson.encode({ARGV[1], 0/0})", "return struct.pack('sb', ARGV[1], {})"}) {
    const std::size_t before = server.process().resident_bytes();
    for (int i = 0; i < 1000; ++i) ASSERT_TRUE(client.call({"EVAL", script, "0", text}).is_error("ERR"));
    EXPECT_LT(server.process().resident_bytes(), before + 30'000'000) << script;
  }
}

TEST(LuaLinkage, MemoryThatTheSystemRefusesIsAnOrdinaryError) {
  if (sanitized) GTEST_SKIP() << "The sanitizers cannot run under a limit on addresses";
  ServerProcess server({.limits = {{RLIMIT_AS, 600'000'000}}});
  RawClient client = server.connect();
  const std::string huge = "local t = string.rep('x', 2^20) for i = 1, 10 do t = {t, t} end ";
  const auto eval = [&](const std::string& script) { return client.call({"EVAL", huge + script, "0"}); };
  EXPECT_EQ(eval("return cmsgpack.pack(t)"), error("ERR not enough memory"));
  EXPECT_EQ(eval("return {pcall(cjson.encode, t)}"), array(nil, "not enough memory"));
  EXPECT_EQ(eval("return {coroutine.resume(coroutine.create(function() cmsgpack.pack(t) end))}"),
            array(nil, "not enough memory"));
  EXPECT_EQ(eval("return #cjson.encode(t[1][1][1][1][1][1])"), 16'777'293);
}

TEST(LuaLinkage, LongKeysComeInRedissOrder) {
  ServerProcess server;
  EXPECT_EQ(server.connect().call({"EVAL", R"(
    local t, order = {}, ''
    for i = 1, 9 do t[(i .. ('\200x'):rep(100)):sub(1, 100)] = i end
    for _, i in pairs(t) do order = order .. i end
    return order)",
                                   "0"}),
            "654321987");
}

}  // namespace
}  // namespace aerie::test

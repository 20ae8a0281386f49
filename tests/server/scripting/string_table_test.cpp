#include <algorithm>

#include "server/scripting/lua_internals.h"
#include "tests/server/scripting/lua_fixture.h"

namespace aerie {
namespace {

class StringTable : public LuaTest {
 protected:
  // Gives the script key(i, length), and order(t), which joins a table's values in the order of `pairs`.
  std::string eval_with_keys(const std::string& script) {
    return eval(R"(
      local function key(i, length) return (i .. ('\200x'):rep(length)):sub(1, length) end
      local function order(t) local r = {} for _, v in pairs(t) do r[#r + 1] = v end return table.concat(r) end
    )" + script);
  }

  // How many strings a look-up may have to pass.
  std::size_t longest_bucket() {
    const lua_internals::Global& global = lua_internals::global_of(interpreter_.state());
    std::size_t longest = 0;
    std::size_t total = 0;
    for (int i = 0; i < global.bucket_count; ++i) {
      std::size_t length = 0;
      for (const auto* string = global.buckets[i]; string != nullptr; string = string->next) ++length;
      longest = std::max(longest, length);
      total += length;
    }
    EXPECT_EQ(total, global.string_count);
    return longest;
  }
};

// The orders in these tests are Redis 8.8's answers.
TEST_F(StringTable, KeysOfEveryLengthComeInRedissOrder) {
  for (const auto& [length, order] : {std::pair{"5", "956781234"},
                                      {"31", "978563412"},
                                      {"32", "789345612"},
                                      {"100", "654321987"},
                                      {"5000", "987654321"}}) {
    for (const char* store : {"t[key(i, length)] = i", "rawset(t, key(i, length), i)"}) {
      lua_gc(interpreter_.state(), LUA_GCCOLLECT, 0);
      EXPECT_EQ(eval_with_keys(std::string("local t, length = {}, ") + length + " for i = 1, 9 do " + store +
                               " end return order(t)"),
                order)
          << length << ": " << store;
    }
  }
}

TEST_F(StringTable, LongNamesInTheSourceComeInRedissOrder) {
  EXPECT_EQ(eval_with_keys("local s = '' for i = 1, 9 do s = s .. ('n'):rep(50) .. i .. '=' .. i .. ',' end "
                           "return order(loadstring('return {' .. s .. '}')())"),
            "175694823");
}

TEST_F(StringTable, JsonAndMessagePackKeepRedissOrder) {
  const std::string table = "local t = {} for i = 1, 9 do t[key(i, 100)] = i end ";
  EXPECT_EQ(eval_with_keys(table + R"(return (cjson.encode(t):gsub('"[^"]*":', '')))"),
            "{6,5,4,3,2,1,9,8,7}");
  for (const auto& [encode, decode] :
       {std::pair{"cjson.encode", "cjson.decode"}, {"cmsgpack.pack", "cmsgpack.unpack"}}) {
    // The collection leaves the decoder to make the keys anew.
    EXPECT_EQ(
        eval_with_keys(table + "t = " + encode + "(t) collectgarbage() return order(" + decode + "(t))"),
        "654321987");
  }
}

TEST_F(StringTable, LongSimilarStringsSpreadOverTheBuckets) {
  EXPECT_EQ(
      eval("local t = {} for i = 1, 20000 do "
           "t[i] = string.format('shop:production:cache:page:%06d:', i) .. ('x'):rep(66) end return #t"),
      "20000");
  EXPECT_LT(longest_bucket(), 16U);
}

TEST_F(StringTable, AStringStaysOneStringOnceItIsAKey) {
  EXPECT_EQ(eval_with_keys(R"(
    local strings, set = {}, {}
    for i = 1, 3000 do
      strings[i] = key(i, 28 + i % 8)
      assert(set[strings[i]] == nil)
      if i % 3 == 0 then set[strings[i]] = i end
    end
    for i = 1, 3000 do
      local again = key(i, 28 + i % 8)
      assert(again == strings[i] and set[again] == (i % 3 == 0 and i or nil))
    end
    local kept = {[strings[6]] = 'found'}
    strings, set = nil, nil
    for i = 1, 8 do collectgarbage() end
    return kept[key(6, 34)])"),
            "found");
}

// Each round stops the collector one step later, so that it is stopped in each of its phases.
TEST_F(StringTable, GrowsAndRevivesGarbageWhereverTheCollectorIs) {
  for (int steps = 0; steps < 60; ++steps) {
    ASSERT_EQ(eval_with_keys("local steps = " + std::to_string(steps) + R"(
      for i = 1, 6 do collectgarbage() end
      collectgarbage('stop')
      for i = 1, 300 do key(i, 40) end
      for i = 1, steps do collectgarbage('step', 0) end
      collectgarbage('stop')
      local strings = {}
      for i = 1, 3000 do strings[i] = key(i, 40) end
      collectgarbage()
      for i = 1, 3000 do assert(strings[i] == key(i, 40)) end
      return 'whole')"),
              "whole");
  }
}

TEST_F(StringTable, BucketsStayShortWhereverTheCollectorIsStopped) {
  lua_State* lua = interpreter_.state();
  for (int steps = 0; steps < 60; ++steps) {
    for (int i = 0; i < 8; ++i) lua_gc(lua, LUA_GCCOLLECT, 0);
    for (int i = 0; i < steps; ++i) lua_gc(lua, LUA_GCSTEP, 0);
    lua_gc(lua, LUA_GCSTOP, 0);
    for (int i = 0; i < 10'000; ++i) {
      push_text(lua, std::string(40, 'x') + std::to_string(i));
      lua_pop(lua, 1);
    }
    ASSERT_LT(longest_bucket(), 16U) << steps;
  }
}

}  // namespace
}  // namespace aerie

#include "server/scripting/standard_library.h"

#include <openssl/rand.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "server/scripting/interpreter.h"

extern "C" int luaopen_bit(lua_State* lua);

namespace aerie {
namespace {

// The matcher recurses once for each repetition or capture in a pattern, with no limit of its own.
constexpr std::ptrdiff_t max_pattern_branches = 5000;

// Lua counts the results in an int, which can overflow.
int unpack(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const std::int64_t first = luaL_optint(lua, 2, 1);
  const std::int64_t last =
      lua_isnoneornil(lua, 3) ? static_cast<int>(lua_objlen(lua, 1)) : luaL_checkint(lua, 3);
  const std::int64_t count = std::max<std::int64_t>(last - first + 1, 0);
  if (count > LUAI_MAXCSTACK || lua_checkstack(lua, static_cast<int>(count)) == 0) {
    raise_at_caller(lua, "too many results to unpack");
  }
  for (std::int64_t i = first; i <= last; ++i) lua_rawgeti(lua, 1, static_cast<int>(i));
  return static_cast<int>(count);
}

// Scripts written before errors became tables expect a string from pcall.
int pcall(lua_State* lua) {
  const int results = call_wrapped(lua);
  if (lua_toboolean(lua, 1) != 0 || !lua_istable(lua, 2)) return results;
  lua_getfield(lua, 2, "err");
  if (lua_isstring(lua, -1)) lua_replace(lua, 2);
  lua_settop(lua, 2);
  return 2;
}

int return_compiled(lua_State* lua, std::string_view source, const char* chunk_name) {
  if (Interpreter::compile(lua, source, chunk_name)) return 1;
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

int loadstring(lua_State* lua) {
  const std::string_view source = check_text(lua, 1);
  return return_compiled(lua, source, luaL_optstring(lua, 2, source.data()));
}

// Reads every piece first, so that the reader never runs in the middle of a compilation.
int load(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const char* chunk_name = luaL_optstring(lua, 2, "=(load)");
  std::string source;
  while (source.size() <= Interpreter::max_chunk_size) {
    lua_pushvalue(lua, 1);
    const bool failed = lua_pcall(lua, 0, 1, 0) != 0;
    if (failed || !(lua_isnil(lua, -1) || lua_isstring(lua, -1))) {
      if (!failed) lua_pushliteral(lua, "reader function must return a string");
      lua_pushnil(lua);
      lua_insert(lua, -2);
      return 2;
    }
    const std::string_view piece = to_text(lua, -1);
    if (piece.empty()) break;
    source += piece.substr(0, Interpreter::max_chunk_size + 1);
    lua_pop(lua, 1);
  }
  return return_compiled(lua, source, chunk_name);
}

int collectgarbage(lua_State* lua) {
  if (to_text(lua, 1) != "count") Interpreter::of(lua).shared().changed = true;
  return call_wrapped(lua);
}

// Each coroutine counts its own instructions, so a tree of short ones would never meet the watchdog.
int new_coroutine(lua_State* lua) {
  Interpreter::of(lua).check_watchdog(lua);
  return call_wrapped(lua);
}

int match_pattern(lua_State* lua) {
  const std::string_view pattern = to_text(lua, 2);
  const auto branches = [](char c) { return c == '?' || c == '*' || c == '+' || c == '-'; };
  if (std::ssize(pattern) > max_pattern_branches &&
      std::count_if(pattern.begin(), pattern.end(), branches) > max_pattern_branches) {
    raise_at_caller(lua, "pattern too complex");
  }
  return call_wrapped(lua);
}

int find(lua_State* lua) { return lua_toboolean(lua, 4) != 0 ? call_wrapped(lua) : match_pattern(lua); }

// The library negates a negative width, which overflows for the lowest one.
int tohex(lua_State* lua) {
  if (lua_isnumber(lua, 2) != 0) {
    const double wrapped = std::fmod(std::nearbyint(lua_tonumber(lua, 2)), 0x1p32);
    const auto width = static_cast<std::int32_t>(truncate_number(wrapped));
    lua_pushinteger(lua, std::clamp(width, -8, 8));
    lua_replace(lua, 2);
  }
  return call_wrapped(lua);
}

// A given seed yields the numbers that it does in Redis, which uses rand48's generator on every platform.
int random(lua_State* lua) {
  SharedState& state = Interpreter::of(lua).shared();
  constexpr long range = std::numeric_limits<std::int32_t>::max();
  const long drawn = nrand48((state.seeded ? state.seeded_random : state.random).data());
  const double fraction = static_cast<double>(drawn % range) / range;
  const int arguments = lua_gettop(lua);
  if (arguments > 2) raise_at_caller(lua, "wrong number of arguments");
  if (arguments == 0) {
    lua_pushnumber(lua, fraction);
    return 1;
  }
  const double low = arguments == 2 ? luaL_checkint(lua, 1) : 1;
  const double high = luaL_checkint(lua, arguments);
  luaL_argcheck(lua, low <= high, arguments, "interval is empty");
  lua_pushnumber(lua, std::floor(fraction * (high - low + 1)) + low);
  return 1;
}

int randomseed(lua_State* lua) {
  const auto seed = static_cast<std::uint32_t>(luaL_checkinteger(lua, 1));
  SharedState& state = Interpreter::of(lua).shared();
  state.seeded_random = {0x330E, static_cast<unsigned short>(seed), static_cast<unsigned short>(seed >> 16)};
  state.seeded = state.changed = true;
  return 0;
}

// Leaves the library's table on the stack.
void open(lua_State* lua, lua_CFunction opener) {
  lua_pushcfunction(lua, opener);
  lua_call(lua, 0, 1);
}

void open_base(lua_State* lua) {
  open(lua, luaopen_base);
  for (const char* name : {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"}) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
  set_function(lua, "unpack", unpack);
  set_function(lua, "load", catch_bad_alloc<load>);
  set_function(lua, "loadstring", catch_bad_alloc<loadstring>);
  wrap_function(lua, "pcall", pcall);
  wrap_function(lua, "collectgarbage", collectgarbage);
  lua_getfield(lua, -1, "coroutine");
  for (const char* name : {"create", "wrap"}) wrap_function(lua, name, new_coroutine);
}

void open_clock(lua_State* lua, int globals) {
  open(lua, luaopen_os);
  lua_createtable(lua, 0, 1);
  lua_getfield(lua, -2, "clock");
  lua_setfield(lua, -2, "clock");
  lua_setfield(lua, globals, "os");
}

}  // namespace

void open_standard_library(lua_State* lua) {
  const int globals = lua_gettop(lua);
  open_base(lua);
  open_clock(lua, globals);
  open(lua, luaopen_table);

  open(lua, luaopen_string);
  wrap_function(lua, "find", find);
  for (const char* name : {"match", "gmatch", "gfind", "gsub"}) wrap_function(lua, name, match_pattern);

  open(lua, luaopen_math);
  set_function(lua, "random", random);
  set_function(lua, "randomseed", randomseed);
  auto& state = Interpreter::of(lua).shared().random;
  RAND_bytes(reinterpret_cast<unsigned char*>(state.data()), sizeof state);

  open(lua, luaopen_bit);
  wrap_function(lua, "tohex", tohex);

  // The registry's list of loaded libraries would keep the rest of `os` alive.
  lua_pushnil(lua);
  lua_setfield(lua, LUA_REGISTRYINDEX, "_LOADED");
  lua_settop(lua, globals);
}

void restore_shared_state(lua_State* lua, SharedState& state) {
  lua_gc(lua, LUA_GCSETPAUSE, LUAI_GCPAUSE);
  lua_gc(lua, LUA_GCSETSTEPMUL, LUAI_GCMUL);
  lua_gc(lua, LUA_GCRESTART, 0);
  state.seeded = state.changed = false;
}

}  // namespace aerie

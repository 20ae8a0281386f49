#include "server/scripting/json_library.h"

#include <algorithm>
#include <array>
#include <new>

#include "server/scripting/encoding_buffer.h"
#include "server/scripting/read_only.h"

extern "C" int luaopen_cjson(lua_State* lua);

namespace aerie {
namespace {

// The upvalues of every function here. The first two are laid out for call_wrapped.
enum Upvalue { decoder_state = 1, decoder, decoder_module, array_metatable, decoder_settings, own_settings };

constexpr int largest_int = std::numeric_limits<int>::max();

JsonSettings& settings_of(lua_State* lua) { return upvalue_as<JsonSettings>(lua, own_settings); }

void take_arguments(lua_State* lua, int count) {
  luaL_argcheck(lua, lua_gettop(lua) <= count, count + 1, "found too many arguments");
  lua_settop(lua, count);
}

// These two change a setting if the argument is there, and push its value.
void exchange_number(lua_State* lua, int argument, int& setting, int low, int high) {
  if (!lua_isnil(lua, argument)) {
    const lua_Integer value = luaL_checkinteger(lua, argument);
    if (value < low || value > high) {
      luaL_argerror(lua, 1, lua_pushfstring(lua, "expected integer between %d and %d", low, high));
    }
    setting = static_cast<int>(value);
  }
  lua_pushinteger(lua, setting);
}

void exchange_switch(lua_State* lua, int& setting, bool allows_null = false) {
  const std::array<const char*, 4> words = {"off", "on", allows_null ? "null" : nullptr, nullptr};
  if (lua_isboolean(lua, 1)) {
    setting = lua_toboolean(lua, 1);
  } else if (!lua_isnil(lua, 1)) {
    setting = luaL_checkoption(lua, 1, nullptr, words.data());
  }
  if (setting > 1) {
    lua_pushstring(lua, words[setting]);
  } else {
    lua_pushboolean(lua, setting);
  }
}

template <int JsonSettings::*Setting, int High>
int number_setting(lua_State* lua) {
  take_arguments(lua, 1);
  exchange_number(lua, 1, settings_of(lua).*Setting, 1, High);
  return 1;
}

template <int JsonSettings::*Setting, bool AllowsNull = false>
int switch_setting(lua_State* lua) {
  take_arguments(lua, 1);
  exchange_switch(lua, settings_of(lua).*Setting, AllowsNull);
  return 1;
}

int encode_sparse_array(lua_State* lua) {
  take_arguments(lua, 3);
  JsonSettings& settings = settings_of(lua);
  exchange_switch(lua, settings.encode_sparse_convert);
  exchange_number(lua, 2, settings.encode_sparse_ratio, 0, largest_int);
  exchange_number(lua, 3, settings.encode_sparse_safe, 0, largest_int);
  return 3;
}

int encode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  push_json_text(lua, settings_of(lua));
  return 1;
}

// All instances share one decoder.
void configure_decoder(lua_State* lua) {
  auto& current = upvalue_as<JsonSettings>(lua, decoder_settings);
  const JsonSettings& wanted = settings_of(lua);
  if (current.decode_max_depth == wanted.decode_max_depth &&
      current.decode_invalid_numbers == wanted.decode_invalid_numbers)
    return;
  // In case of an error halfway.
  current.decode_max_depth = 0;
  const auto set = [lua](const char* name) {
    lua_getfield(lua, lua_upvalueindex(decoder_module), name);
    lua_insert(lua, -2);
    lua_call(lua, 1, 0);
  };
  lua_pushinteger(lua, std::min(wanted.decode_max_depth, max_lua_nesting));
  set("decode_max_depth");
  lua_pushboolean(lua, wanted.decode_invalid_numbers);
  set("decode_invalid_numbers");
  current = wanted;
}

// Pushes valid JSON text with one more element at the end of each array, so that none is empty.
void push_with_padded_arrays(lua_State* lua, std::string_view json) {
  EncodingBuffer padded(lua);
  bool in_string = false;
  bool escaped = false;
  char previous = 0;
  for (const char c : json) {
    if (!in_string && c == ']') padded.append(previous == '[' ? "0" : ",0");
    padded.append(c);
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
    if (c > ' ') previous = c;
  }
  padded.push();
}

// Takes the padding off the arrays in the value on top of the stack, and marks them. An object has no key 1.
void mark_padded_arrays(lua_State* lua) {
  if (!lua_istable(lua, -1)) return;
  luaL_checkstack(lua, 3, "too many nested data structures");
  if (const auto length = static_cast<int>(lua_objlen(lua, -1)); length > 0) {
    lua_pushnil(lua);
    lua_rawseti(lua, -2, length);
    lua_pushvalue(lua, lua_upvalueindex(array_metatable));
    lua_setmetatable(lua, -2);
  }
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) mark_padded_arrays(lua);
}

int decode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  const std::string_view json = check_text(lua, 1);
  luaL_argcheck(lua, json.size() <= max_lua_encoding, 1, "longer than 512 MB");
  configure_decoder(lua);
  call_wrapped(lua);
  if (settings_of(lua).decode_array_with_array_mt == 0) return 1;

  // lua-cjson decodes [] and {} alike. It has now found the text valid, so a padded copy will tell them
  // apart.
  push_with_padded_arrays(lua, json);
  lua_replace(lua, 1);
  lua_settop(lua, 1);
  call_wrapped(lua);
  mark_padded_arrays(lua);
  return 1;
}

int new_instance(lua_State* lua);

constexpr std::array<luaL_Reg, 11> functions = {{
    {"encode", catch_bad_alloc<encode>},
    {"decode", catch_bad_alloc<decode>},
    {"new", new_instance},
    {"encode_sparse_array", encode_sparse_array},
    {"encode_max_depth", number_setting<&JsonSettings::encode_max_depth, largest_int>},
    {"encode_number_precision", number_setting<&JsonSettings::encode_number_precision, 14>},
    {"encode_keep_buffer", switch_setting<&JsonSettings::encode_keep_buffer>},
    {"encode_invalid_numbers", switch_setting<&JsonSettings::encode_invalid_numbers, true>},
    {"decode_max_depth", number_setting<&JsonSettings::decode_max_depth, largest_int>},
    {"decode_invalid_numbers", switch_setting<&JsonSettings::decode_invalid_numbers>},
    {"decode_array_with_array_mt", switch_setting<&JsonSettings::decode_array_with_array_mt>},
}};

// Replaces the upvalues on top of the stack by a library table whose functions have them.
void make_instance(lua_State* lua) {
  const int base = lua_gettop(lua) - own_settings;
  lua_newtable(lua);
  for (const luaL_Reg& function : functions) {
    for (int upvalue = 1; upvalue <= own_settings; ++upvalue) lua_pushvalue(lua, base + upvalue);
    lua_pushcclosure(lua, function.func, own_settings);
    lua_setfield(lua, -2, function.name);
  }
  for (const char* name : {"null", "_NAME", "_VERSION"}) {
    lua_getfield(lua, base + decoder_module, name);
    lua_setfield(lua, -2, name);
  }
  lua_replace(lua, base + 1);
  lua_settop(lua, base + 1);
}

int new_instance(lua_State* lua) {
  for (int upvalue = 1; upvalue < own_settings; ++upvalue) lua_pushvalue(lua, lua_upvalueindex(upvalue));
  new (lua_newuserdata(lua, sizeof(JsonSettings))) JsonSettings;
  make_instance(lua);
  return 1;
}

}  // namespace

void push_json_library(lua_State* lua, JsonSettings& settings) {
  lua_pushcfunction(lua, luaopen_cjson);
  lua_call(lua, 0, 1);
  const int module = lua_gettop(lua);
  lua_getfield(lua, module, "decode");
  lua_getupvalue(lua, -1, 1);
  lua_insert(lua, -2);
  lua_pushvalue(lua, module);
  lua_createtable(lua, 0, 1);
  lua_pushboolean(lua, 1);
  lua_setfield(lua, -2, json_array_mark);
  make_read_only(lua);
  new (lua_newuserdata(lua, sizeof(JsonSettings))) JsonSettings{.decode_max_depth = 0};
  lua_pushlightuserdata(lua, &settings);
  make_instance(lua);
  lua_remove(lua, module);
}

}  // namespace aerie

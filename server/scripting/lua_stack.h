// Small conveniences over Lua's C API. This Lua is built as C++, so its errors are exceptions that run
// destructors. No other exception may pass through it: Lua would catch it, and have no error value to give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <lua.hpp>
#include <new>
#include <string>
#include <string_view>

namespace aerie {

// How deep a table may nest on its way to or from JSON, MessagePack or a reply. This bounds the C stack.
constexpr int max_lua_nesting = 2000;
// The longest text that cjson reads, and that cjson, cmsgpack and struct build.
constexpr std::size_t max_lua_encoding = std::size_t{512} << 20;

// The string at `index`, or nothing if it is neither a string nor a number. A number is converted in place.
inline std::string_view to_text(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* data = lua_tolstring(lua, index, &size);
  return {data, size};
}

inline std::string pop_text(lua_State* lua) {
  std::string text(to_text(lua, -1));
  lua_pop(lua, 1);
  return text;
}

inline std::string_view check_text(lua_State* lua, int argument) {
  std::size_t size = 0;
  const char* data = luaL_checklstring(lua, argument, &size);
  return {data, size};
}

inline void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.empty() ? "" : text.data(), text.size());
}

// Pushes table[name] without running metamethods, and returns its type. `table` is a positive index.
inline int push_raw_field(lua_State* lua, int table, std::string_view name) {
  push_text(lua, name);
  lua_rawget(lua, table);
  return lua_type(lua, -1);
}

// Sets a field of the table on top of the stack.
inline void set_function(lua_State* lua, const char* name, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_setfield(lua, -2, name);
}

// Raises the value on top of the stack.
[[noreturn]] inline void raise_top(lua_State* lua) {
  lua_error(lua);
  std::abort();
}

// Raises `message`, after the position of the calling script.
[[noreturn]] inline void raise_at_caller(lua_State* lua, std::string_view message) {
  luaL_where(lua, 1);
  push_text(lua, message);
  lua_concat(lua, 2);
  raise_top(lua);
}

// Lua's API has no call that raises a memory error, so this asks for more than any heap gives.
[[noreturn]] inline void raise_out_of_memory(lua_State* lua) {
  lua_newuserdata(lua, std::numeric_limits<std::size_t>::max() / 2);
  std::abort();
}

// For a function that allocates outside Lua's heap. A refusal becomes Lua's "not enough memory".
template <lua_CFunction Function>
int catch_bad_alloc(lua_State* lua) try {
  return Function(lua);
} catch (const std::bad_alloc&) {
  raise_out_of_memory(lua);
}

// Drops the fraction. What does not fit becomes the lowest integer, as it does for Redis on x86-64.
inline std::int64_t truncate_number(lua_Number number) {
  return number >= -0x1p63 && number < 0x1p63 ? static_cast<std::int64_t>(number)
                                              : std::numeric_limits<std::int64_t>::min();
}

template <typename T>
T& upvalue_as(lua_State* lua, int upvalue) {
  return *static_cast<T*>(lua_touserdata(lua, lua_upvalueindex(upvalue)));
}

// Replaces the C function `name`, in the table on top of the stack, by `wrapper`. The wrapper keeps the
// original's one upvalue, if any, so that call_wrapped can run the original in the wrapper's own frame. That
// costs no Lua call, and error messages still name the function and the script's line.
inline void wrap_function(lua_State* lua, const char* name, lua_CFunction wrapper) {
  lua_getfield(lua, -1, name);
  if (lua_getupvalue(lua, -1, 1) == nullptr) lua_pushnil(lua);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, wrapper, 2);
  lua_setfield(lua, -2, name);
}

inline int call_wrapped(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(2))(lua); }

}  // namespace aerie

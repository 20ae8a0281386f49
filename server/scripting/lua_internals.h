// The private parts of Lua 5.1.5 that the string table needs. Debian installs no header for them, so these
// structs describe the first bytes of objects that Lua owns. check_lua_layout tests them against the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/scripting/lua_stack.h"

namespace aerie::lua_internals {

static_assert(std::string_view(LUA_RELEASE) == "Lua 5.1.5" && sizeof(void*) == 8);

//  0      8      9       10        11                12     16       24
//  | next | type | marks | keyword | has_redis_hash  | hash | length | the bytes, and a NUL
struct String {
  String* next;  // In its bucket of the string table.
  std::uint8_t type;
  std::uint8_t marks;    // The collector's.
  std::uint8_t keyword;  // The lexer's. Zero for any other string.
  bool has_redis_hash;   // Ours, in what is padding to Lua.
  std::uint32_t hash;    // Places the string in a Lua table.
  std::size_t length;

  char* bytes() { return reinterpret_cast<char*>(this + 1); }
  std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), length}; }
};
static_assert(offsetof(String, hash) == 12 && sizeof(String) == 24);

// A slot of a stack or a table.
struct Value {
  String* string;  // If `type` says so.
  int type;
};
static_assert(sizeof(Value) == 16);

// The collector has two whites, which swap meanings once it has marked all that lives: the current one is for
// new objects, and the other for garbage that is not yet freed.
constexpr std::uint8_t white_marks = 0b11;

// What all coroutines of an interpreter share.
struct Global {
  String** buckets;
  std::uint32_t string_count;
  int bucket_count;  // A power of two.
  lua_Alloc allocator;
  void* allocator_context;
  std::uint8_t current_marks;

  std::uint8_t current_white() const { return current_marks & white_marks; }
};
static_assert(offsetof(Global, current_marks) == 32);

// A lua_State.
struct Thread {
  void* next;
  std::uint8_t type;
  Value* top;  // The first free slot.
  Value* base;
  Global* global;
};
static_assert(offsetof(Thread, global) == 32);

inline Thread& thread_of(lua_State* lua) { return *reinterpret_cast<Thread*>(lua); }
inline Global& global_of(lua_State* lua) { return *thread_of(lua).global; }

// These go by their names in the C++ build, so the C build, whose errors skip destructors, cannot be linked.
// A name with __real_ reaches Lua's own version of a function that string_table.cpp replaces.

// Like lua_Alloc, but counts toward the next collection, and raises an error if memory is refused.
void* reallocate(lua_State* lua, void* block, std::size_t old_size,
                 std::size_t new_size) asm("_Z13luaM_realloc_P9lua_StatePvmm");
String* stock_intern(lua_State* lua, const char* bytes,
                     std::size_t length) asm("__real__Z12luaS_newlstrP9lua_StatePKcm");
// These give a table's slot for a key, which they add if it is missing.
Value* stock_set(lua_State* lua, void* table,
                 const Value* key) asm("__real__Z8luaH_setP9lua_StateP5TablePK10lua_TValue");
Value* stock_set_string(lua_State* lua, void* table,
                        String* key) asm("__real__Z11luaH_setstrP9lua_StateP5TableP7TString");

}  // namespace aerie::lua_internals

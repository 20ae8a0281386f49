// Lua keeps one copy of each string, in its string table. Stock Lua hashes at most 31 bytes of a string, so
// long keys that differ in a few bytes share a bucket, and each new one is compared with all the others.
// The linker puts this file's table in its place (cmake/lua.cmake).
//
// A string's hash also decides the order of `pairs`, so a table key must have the hash that Redis gives it.
// That one reads every byte, but slowly, and most long strings never become keys. So:
//
//   string                  its bucket is chosen by     its `hash` field holds
//   short                   Redis's hash                Redis's hash
//   long                    the keyspace's fast hash    the fast hash
//   long, once made a key   the keyspace's fast hash    Redis's hash
//
// Reading a table needs no such care: a string that was never made a key is missing under any hash.
#pragma once

#include "server/scripting/lua_stack.h"

namespace aerie {

// Ends the process unless the linked Lua is laid out as lua_internals.h says, and uses this string table.
void check_lua_layout(lua_State* lua);

}  // namespace aerie

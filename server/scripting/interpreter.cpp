#include "server/scripting/interpreter.h"

#include <new>
#include <utility>

#include "server/scripting/conversions.h"
#include "server/scripting/long_brackets.h"
#include "server/scripting/msgpack_library.h"
#include "server/scripting/read_only.h"
#include "server/scripting/string_table.h"
#include "server/scripting/struct_library.h"

namespace aerie {
namespace {

constexpr int error_handler_index = 1;
constexpr int instructions_between_checks = 10'000;
constexpr std::size_t trim_slack = std::size_t{16} << 20;

void seal_string_metatable(lua_State* lua) {
  lua_pushliteral(lua, "");
  lua_getmetatable(lua, -1);
  lua_createtable(lua, 0, 1);
  lua_getfield(lua, Interpreter::globals_index, "string");
  lua_setfield(lua, -2, "__index");
  make_read_only(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 2);
}

bool refuse_long_chunk(lua_State* lua) {
  lua_pushfstring(lua, "script is longer than %d bytes", static_cast<int>(Interpreter::max_chunk_size));
  return false;
}

bool parse_chunk(lua_State* lua, std::string_view source, const char* chunk_name) {
  // The parser holds strings that the collector cannot see.
  lua_gc(lua, LUA_GCSTOP, 0);
  const int status = luaL_loadbuffer(lua, source.data(), source.size(), chunk_name);
  lua_gc(lua, LUA_GCRESTART, 0);
  return status == 0;
}

}  // namespace

Interpreter::Interpreter(Watchdog watchdog, std::size_t memory_limit)
    : lua_(lua_newstate(
          [](void* self, void* block, std::size_t old_size, std::size_t new_size) {
            return static_cast<Interpreter*>(self)->heap_.resize(block, old_size, new_size);
          },
          this)),
      watchdog_(std::move(watchdog)),
      memory_limit_(memory_limit),
      trim_above_(trim_slack) {
  lua_atpanic(lua_, on_panic);
  check_lua_layout(lua_);
  lua_pushcfunction(lua_, describe_error);
  lua_pushvalue(lua_, LUA_GLOBALSINDEX);
  open_libraries();
  keep_stack();
  lua_sethook(lua_, on_count, LUA_MASKCOUNT, instructions_between_checks);
}

Interpreter::~Interpreter() { lua_close(lua_); }

Interpreter& Interpreter::of(lua_State* lua) {
  void* self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Interpreter*>(self);
}

void Interpreter::keep_stack() {
  for (int index = static_cast<int>(kept_stack_.size()) + 1; index <= lua_gettop(lua_); ++index) {
    lua_pushvalue(lua_, index);
    kept_stack_.push_back(luaL_ref(lua_, LUA_REGISTRYINDEX));
  }
}

// Lua ends the process if this returns. It has already cut its stack down to the error.
int Interpreter::on_panic(lua_State* lua) {
  lua_settop(lua, 0);
  for (const int reference : of(lua).kept_stack_) lua_rawgeti(lua, LUA_REGISTRYINDEX, reference);
  throw std::bad_alloc();
}

void Interpreter::open_libraries() {
  open_standard_library(lua_);
  guard_raw_access(lua_);
  push_json_library(lua_, json_);
  lua_setfield(lua_, globals_index, "cjson");
  push_msgpack_library(lua_);
  lua_setfield(lua_, globals_index, "cmsgpack");
  push_struct_library(lua_);
  lua_setfield(lua_, globals_index, "struct");

  // Every table among the globals becomes a view, _G included.
  for (lua_pushnil(lua_); lua_next(lua_, globals_index) != 0; lua_pop(lua_, 1)) {
    if (!lua_istable(lua_, -1)) continue;
    lua_pushvalue(lua_, -2);
    lua_pushvalue(lua_, -2);
    make_read_only(lua_);
    lua_rawset(lua_, globals_index);
  }
  seal_string_metatable(lua_);
  refuse_missing_names(lua_);
  lua_getfield(lua_, globals_index, "_G");
  lua_replace(lua_, LUA_GLOBALSINDEX);
}

bool Interpreter::compile(lua_State* lua, std::string_view source, const char* chunk_name) {
  // The lexer counts in ints.
  if (source.size() > max_chunk_size) return refuse_long_chunk(lua);
  // Lua takes a chunk for bytecode by its first byte. After a space, that byte is a syntax error.
  if (source.starts_with(LUA_SIGNATURE[0])) source = " \033";
  const LongBrackets brackets(source);
  if (!brackets.need_level()) return parse_chunk(lua, source, chunk_name);

  const std::optional<std::string> leveled = brackets.leveled_source(2 * max_chunk_size);
  if (!leveled) return refuse_long_chunk(lua);
  if (parse_chunk(lua, *leveled, chunk_name)) return true;
  push_text(lua, brackets.original_message(pop_text(lua)));
  return false;
}

bool Interpreter::run(int arguments) {
  // Outside a run nothing would catch a refusal of memory.
  heap_.set_limit(memory_limit_);
  const int status = lua_pcall(lua_, arguments, 1, error_handler_index);
  heap_.set_limit(LuaHeap::unlimited);
  json_ = {};
  if (shared_.changed) restore_shared_state(lua_, shared_);
  if (status == 0 && !stopped_) [[likely]] {
    return true;
  }
  lua_pop(lua_, 1);
  if (std::exchange(stopped_, false)) {
    lua_sethook(lua_, on_count, LUA_MASKCOUNT, instructions_between_checks);
  } else if (status != LUA_ERRRUN) {
    describe_unhandled(status);
  }
  return false;
}

void Interpreter::describe_unhandled(int status) {
  if (status == LUA_ERRERR) {
    failure_ = {.message = "ERR error in error handling"};
    return;
  }
  failure_ = {.message = "ERR not enough memory"};
  lua_gc(lua_, LUA_GCCOLLECT, 0);
}

void Interpreter::trim() {
  if (heap_.used() <= trim_above_) return;
  lua_gc(lua_, LUA_GCCOLLECT, 0);
  trim_above_ = 2 * heap_.used() + trim_slack;
}

void Interpreter::collect_for(std::size_t source_bytes) {
  lua_gc(lua_, LUA_GCSTEP, static_cast<int>(source_bytes / 1024));
}

bool Interpreter::dispose_some() {
  constexpr std::size_t cheap_to_close = 256 << 10;
  constexpr int step_size = 4;
  if (heap_.used() <= cheap_to_close) return false;
  last_cycles_ -= lua_gc(lua_, LUA_GCSTEP, step_size);
  return last_cycles_ > 0;
}

// Runs at the point of an error that the script does not catch, while its frames still exist.
int Interpreter::describe_error(lua_State* lua) {
  Interpreter& self = of(lua);
  if (self.stopped_) return 0;
  ScriptFailure failure;
  if (lua_istable(lua, 1)) {
    lua_getfield(lua, 1, "err");
    failure.message = lua_isstring(lua, -1) ? to_text(lua, -1) : "ERR unknown error";
    failure.counted = is_counted_error(lua, 1);
  } else {
    push_raw_field(lua, LUA_ENVIRONINDEX, "tostring");
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    failure.message = std::string("ERR ").append(to_text(lua, -1));
  }
  if (self.stopped_) return 0;
  self.failure_ = std::move(failure);
  self.note_position(lua, 1);
  return 0;
}

// A C function has no line, so its caller's is taken.
void Interpreter::note_position(lua_State* thread, int level) {
  lua_Debug frame;
  for (const int candidate : {level, level + 1}) {
    if (lua_getstack(thread, candidate, &frame) == 0) return;
    lua_getinfo(thread, "Sl", &frame);
    if (frame.what[0] != 'C') break;
  }
  failure_.source = frame.source;
  failure_.line = frame.currentline;
}

void Interpreter::on_count(lua_State* thread, lua_Debug*) {
  of(thread).check_watchdog(thread);
  // A coroutine that a library kept may have outlived a stopped run.
  if (lua_gethookcount(thread) == 1)
    lua_sethook(thread, on_count, LUA_MASKCOUNT, instructions_between_checks);
}

void Interpreter::check_watchdog(lua_State* thread) {
  if (!stopped_) {
    const std::string_view reason = watchdog_ ? watchdog_() : std::string_view();
    if (reason.empty()) return;
    stopped_ = true;
    failure_ = {.message = std::string(reason)};
    note_position(thread, 0);
  }
  // From now on every instruction fails, so pcall gains nothing. The error is a refusal of memory, because
  // any other would first run an xpcall handler, inside this hook, where no hook could stop it.
  lua_sethook(lua_, on_count, LUA_MASKCOUNT, 1);
  lua_sethook(thread, on_count, LUA_MASKCOUNT, 1);
  raise_out_of_memory(thread);
}

}  // namespace aerie

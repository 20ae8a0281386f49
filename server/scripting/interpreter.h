#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "server/scripting/json_library.h"
#include "server/scripting/lua_heap.h"
#include "server/scripting/lua_stack.h"
#include "server/scripting/standard_library.h"

namespace aerie {

// Why a run ended early.
struct ScriptFailure {
  std::string message;  // Starts with an error code.
  std::string source;   // As in "@user_script". Empty if unknown.
  int line = 0;
  bool counted = false;  // A command's own error, which the error statistics have already seen.
};

// A sandboxed Lua 5.1 with the libraries that Redis gives scripts, but for `redis`, which its owner adds.
// A script reaches nothing outside it, and leaves nothing behind that another script could see.
class Interpreter {
 public:
  static constexpr std::size_t max_chunk_size = std::size_t{64} << 20;
  static constexpr std::size_t default_memory_limit = std::size_t{4} << 30;
  // The stack always holds the table behind the globals here, for the owner to change.
  static constexpr int globals_index = 2;

  // Called every few microseconds of a run. Returns the error to end the run with, or nothing to go on.
  using Watchdog = std::function<std::string_view()>;

  explicit Interpreter(Watchdog watchdog = {}, std::size_t memory_limit = default_memory_limit);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  // The interpreter that a state or one of its coroutines belongs to.
  static Interpreter& of(lua_State* lua);

  lua_State* state() const { return lua_; }
  std::size_t memory() const { return heap_.used(); }
  SharedState& shared() { return shared_; }

  // Outside a run, a refusal of memory is a std::bad_alloc, and empties the stack but for what was on it at
  // the last call of this.
  void keep_stack();

  // Pushes the function that `source` compiles to and returns true, or pushes a message. Takes no bytecode.
  static bool compile(lua_State* lua, std::string_view source, const char* chunk_name);

  // Calls the function that lies under `arguments` values. Leaves its first result and returns true, or
  // leaves nothing and sets failure().
  bool run(int arguments);
  const ScriptFailure& failure() const { return failure_; }

  // Asks the watchdog, and if it says so ends the run in a way that the script cannot catch for long.
  void check_watchdog(lua_State* thread);

  // Collects everything if the heap has grown far past what was last known to be in use. Lua collects only
  // while it allocates, so a big script's garbage would otherwise stay until many more scripts had run.
  void trim();
  // Does the collecting that was held back while `source_bytes` were compiled.
  void collect_for(std::size_t source_bytes);
  // Once nothing will run again: collects a little, and returns false when closing has become cheap.
  bool dispose_some();

 private:
  static int on_panic(lua_State* lua);
  static int describe_error(lua_State* lua);
  static void on_count(lua_State* thread, lua_Debug*);
  void note_position(lua_State* thread, int level);
  void open_libraries();
  void describe_unhandled(int status);

  LuaHeap heap_;
  lua_State* lua_;
  Watchdog watchdog_;
  std::size_t memory_limit_;
  std::size_t trim_above_;
  SharedState shared_;
  JsonSettings json_;
  ScriptFailure failure_;
  // References in the registry.
  std::vector<int> kept_stack_;
  bool stopped_ = false;
  // The cycle under way may have marked what has since been dropped, so it takes another.
  int last_cycles_ = 2;
};

}  // namespace aerie

#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/info/info.h"
#include "server/scripting/flushed.h"
#include "server/scripting/function_registry.h"
#include "server/scripting/script_cache.h"
#include "server/scripting/script_runner.h"

// Scripting has a ScriptCache for EVAL and a FunctionRegistry for FCALL, each with an Interpreter: a
// sandboxed Lua with the libraries of this folder. ScriptRunner runs one Callable at a time, and takes its
// redis.call()s to the engine. conversions.h turns replies into Lua's values and back.
namespace aerie {

// The scripts, the functions, and what runs them. A flush replaces the whole interpreter, so a reference from
// scripts() or functions() is not for keeping.
class Scripting {
 public:
  Scripting(const ScriptRunner::Parts& parts, Info& info);

  ScriptCache& scripts() { return *scripts_; }
  FunctionRegistry& functions() { return *functions_; }
  // Neither while a script runs.
  void flush_scripts();
  void flush_functions();

  // For a request that runs a script. A function, or a script with a #!lua line, has `write`, `denyoom` and
  // `stale` as its own flags say.
  CommandFlag flags_of(const Request& request) const;

  ScriptRunner runner;
  Flushed<ScriptCache> flushed_scripts;
  Flushed<FunctionRegistry> flushed_functions;

 private:
  std::optional<ScriptFlags> flags_of_called_script(const Request& request) const;
  void report_memory(InfoFields& fields) const;

  std::uint64_t evicted_scripts_ = 0;
  std::unique_ptr<ScriptCache> scripts_;
  std::unique_ptr<FunctionRegistry> functions_;
};

}  // namespace aerie

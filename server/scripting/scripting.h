#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/info/info.h"
#include "server/scripting/flushed.h"
#include "server/scripting/function_registry.h"
#include "server/scripting/script_cache.h"
#include "server/scripting/script_runner.h"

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

  ScriptRunner runner;
  Flushed<ScriptCache> flushed_scripts;
  Flushed<FunctionRegistry> flushed_functions;

 private:
  CommandFlag flags_of(const Request& request) const;
  std::optional<ScriptFlags> flags_of_called_script(const Request& request) const;
  void report_memory(InfoFields& fields) const;

  std::uint64_t evicted_scripts_ = 0;
  std::unique_ptr<ScriptCache> scripts_;
  std::unique_ptr<FunctionRegistry> functions_;
};

}  // namespace aerie

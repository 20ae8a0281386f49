#include "server/scripting/scripting.h"

#include <utility>

namespace aerie {

Scripting::Scripting(const ScriptRunner::Parts& parts, Info& info)
    : runner(parts),
      scripts_(std::make_unique<ScriptCache>(runner, evicted_scripts_)),
      functions_(std::make_unique<FunctionRegistry>(runner)) {
  info.add(InfoSection::memory, [this](InfoFields& fields) { report_memory(fields); });
  info.add(InfoSection::stats,
           [this](InfoFields& fields) { fields.set("evicted_scripts", evicted_scripts_); });
  info.on_reset([this] {
    evicted_scripts_ = 0;
    flushed_scripts.reset_count();
    flushed_functions.reset_count();
  });
}

void Scripting::flush_scripts() {
  const std::size_t count = scripts_->size();
  flushed_scripts.take(std::exchange(scripts_, std::make_unique<ScriptCache>(runner, evicted_scripts_)),
                       count);
}

void Scripting::flush_functions() {
  const std::size_t count = functions_->function_count();
  flushed_functions.take(std::exchange(functions_, std::make_unique<FunctionRegistry>(runner)), count);
}

CommandFlag Scripting::flags_of(const Request& request) const {
  using enum CommandFlag;
  const std::optional<ScriptFlags> script = flags_of_called_script(request);
  if (!script) return request.command.flags;
  if (!script->declared) return without(request.command.flags, stale);
  CommandFlag flags = without(request.command.flags, stale | may_replicate);
  if (!script->no_writes) flags = flags | write | (script->allow_oom ? none : denyoom);
  return script->allow_stale ? flags | stale : flags;
}

// Nothing if the request runs no script, as when it is about to fail.
std::optional<ScriptFlags> Scripting::flags_of_called_script(const Request& request) const {
  const std::string_view command = request.command.name;
  const std::string_view subject = request.arguments[1];
  if (command == "eval" || command == "eval_ro") {
    try {
      return parse_script_shebang(subject);
    } catch (const CommandError&) {
      return std::nullopt;
    }
  }
  const Callable* script = command.starts_with("fcall") ? functions_->find(subject) : scripts_->find(subject);
  return script ? std::optional(script->flags()) : std::nullopt;
}

void Scripting::report_memory(InfoFields& fields) const {
  fields.set_bytes("used_memory_lua", scripts_->interpreter_memory());
  fields.set("used_memory_vm_eval", scripts_->interpreter_memory());
  fields.set("used_memory_scripts_eval", scripts_->source_memory());
  fields.set("number_of_cached_scripts", scripts_->size());
  fields.set("number_of_functions", functions_->function_count());
  fields.set("number_of_libraries", functions_->libraries().size());
  fields.set("used_memory_vm_functions", functions_->interpreter_memory());
  fields.set_bytes("used_memory_vm_total", scripts_->interpreter_memory() + functions_->interpreter_memory());
  fields.set("used_memory_functions", functions_->source_memory());
  fields.set_bytes("used_memory_scripts", scripts_->source_memory() + functions_->source_memory());
}

}  // namespace aerie

#include "server/scripting/script_runner.h"

#include <algorithm>
#include <exception>
#include <new>

#include "base/scope_guard.h"
#include "server/acl/access.h"
#include "server/command/command_table.h"
#include "server/command/missing_commands.h"
#include "server/process/log.h"
#include "server/scripting/conversions.h"
#include "server/scripting/interpreter.h"

namespace aerie {
namespace {

constexpr std::size_t longest_command_reply = std::size_t{2} << 30;
constexpr std::string_view reply_too_long = "-ERR the command's reply is too long for a script\r\n";
constexpr std::string_view no_memory_left = "-OOM the system has no memory left for this command\r\n";

void push_words(lua_State* lua, Arguments words) {
  lua_createtable(lua, static_cast<int>(words.size()), 0);
  int index = 0;
  for (const std::string_view word : words) {
    push_text(lua, word);
    lua_rawseti(lua, -2, ++index);
  }
}

// The stack holds the keys, then the arguments.
void set_eval_globals(lua_State* lua) {
  lua_setfield(lua, Interpreter::globals_index, "ARGV");
  lua_setfield(lua, Interpreter::globals_index, "KEYS");
}

// As Interpreter::run.
bool invoke(const Invocation& invocation) {
  Interpreter& interpreter = invocation.script.interpreter();
  lua_State* lua = interpreter.state();
  invocation.script.push();
  push_words(lua, invocation.keys);
  push_words(lua, invocation.arguments);
  if (invocation.kind == ScriptKind::function) return interpreter.run(2);
  set_eval_globals(lua);
  const bool succeeded = interpreter.run(0);
  // They may be huge, and the next script may never come.
  lua_pushboolean(lua, 0);
  lua_pushboolean(lua, 0);
  set_eval_globals(lua);
  return succeeded;
}

std::string_view kill_command(ScriptKind kind) {
  return kind == ScriptKind::eval ? "SCRIPT KILL" : "FUNCTION KILL";
}

// Empty if a script may call it.
std::string_view why_not_callable(const Command* command, Arguments words) {
  if (!command) return "ERR Unknown Redis command called from script";
  if (!command->accepts(words.size())) return "ERR Wrong number of args calling Redis command from script";
  return command->is(CommandFlag::noscript) ? "ERR This Redis command is not allowed from script" : "";
}

Verdict keep_read_only(const Request& request) {
  if (!request.command.is(CommandFlag::write | CommandFlag::may_replicate)) return {};
  return Verdict::refuse("ERR Write commands are not allowed from read-only scripts.");
}

// A save would hold half of the script's changes.
bool may_run_while_busy(const Request& request) {
  if (request.command.full_name != "shutdown") return request.command.is(CommandFlag::allow_busy);
  return std::ranges::any_of(request.arguments,
                             [](std::string_view word) { return is_keyword(word, "NOSAVE"); });
}

}  // namespace

ScriptRunner::ScriptRunner(const Parts& parts) : parts_(parts) {
  session_.output.set_limit(longest_command_reply);
  parts.engine.attach(session_);
  parts.engine.gates.install(Gate::read_only_script, keep_read_only);
  parts.engine.gates.install(Gate::busy_script,
                             [this](const Request& request) { return keep_out_while_busy(request); });
}

void ScriptRunner::run(Call& call, const Invocation& invocation) {
  const ScriptFlags& flags = invocation.script.flags();
  const bool is_read_only_call = call.command.is(CommandFlag::readonly);
  if (flags.no_cluster && parts_.settings.cluster_enabled)
    fail("ERR Can not run script on cluster, 'no-cluster' flag is set.");
  if (is_read_only_call && flags.declared && !flags.no_writes)
    fail("ERR Can not execute a script with write flag using *_ro command.");

  Run run{call, invocation, parts_.clock.steady(), is_read_only_call || flags.no_writes};
  begin(run);
  const ScopeGuard at_the_end([this] { finish(); });
  Interpreter& interpreter = invocation.script.interpreter();
  if (!invoke(invocation)) {
    report_failure(run);
  } else if (write_reply(interpreter.state(), call.reply, session_.reply.resp3())) {
    ++call.command.stats.failed_calls;
  }
  interpreter.trim();
}

void ScriptRunner::begin(Run& run) {
  Session& caller = run.call.session;
  run_ = &run;
  session_.caller = &caller;
  session_.db = caller.db;
  session_.no_touch = caller.no_touch;
  set_flag(session_.gates, Gate::acl, has(caller.gates, Gate::acl));
  set_flag(session_.gates, Gate::read_only_script, run.is_read_only);
  session_.reply.set_resp3(false);
}

void ScriptRunner::finish() noexcept {
  if (run_->is_busy) [[unlikely]] {
    parts_.engine.gates.set_for_everyone(Gate::busy_script, false);
    for (const std::uint64_t id : held_back_) {
      if (const Session* session = parts_.sessions.find(id)) session->resume();
    }
    held_back_.clear();
  }
  parts_.propagator.set_targets(PropagateTo::all);
  session_.output.clear();
  if (!long_reply_.empty()) std::string().swap(long_reply_);
  session_.caller = nullptr;
  run_ = nullptr;
}

void ScriptRunner::report_failure(const Run& run) {
  const Callable& script = run.invocation.script;
  const ScriptFailure& failure = script.interpreter().failure();
  std::string text(excerpt(failure.message));
  if (!failure.source.empty())
    text += " script: " + script.name() + ", on " + failure.source + ":" + std::to_string(failure.line) + ".";
  ReplyWriter reply = run.call.reply;
  if (failure.counted) {
    reply.set_error_listener(nullptr);
    ++run.call.command.stats.failed_calls;
  }
  reply.error(text);
}

std::string_view ScriptRunner::execute(Words words) try {
  session_.output.clear();
  const Command* command = parts_.engine.table().find(words);
  if (const std::string_view error = why_not_callable(command, words); !error.empty()) {
    parts_.engine.refuse(session_, command,
                         std::string(error).append(command ? "" : missing_module_note(words[0])));
  } else {
    // Or the Lua that led up to the command would count as its time.
    parts_.clock.tick();
    if (parts_.engine.run_inner({session_, *command, words}, path_of(*command)))
      run_->has_written |= command->is(CommandFlag::write);
  }
  if (session_.output.overflowed()) return reply_too_long;
  const std::string_view front = session_.output.front();
  if (front.size() == session_.output.size()) return front;
  long_reply_ = session_.output.take();
  return long_reply_;
} catch (const std::bad_alloc&) {
  return no_memory_left;
}

Path ScriptRunner::path_of(const Command& command) const {
  if (!command.is(CommandFlag::write) || run_->has_written) return Path::script;
  return run_->invocation.script.flags().allow_oom ? Path::first_write_of_allow_oom_script
                                                   : Path::first_write_of_script;
}

ScriptHost::Permission ScriptRunner::permission(Words words) {
  const Command* command = parts_.engine.table().find(words);
  if (!command) return Permission::unknown_command;
  if (!command->accepts(words.size())) return Permission::wrong_arity;
  return Access::permits({session_, *command, words}) ? Permission::granted : Permission::denied;
}

void ScriptRunner::set_propagation(bool to_aof, bool to_replicas) {
  parts_.propagator.set_targets((to_aof ? PropagateTo::aof : PropagateTo::none) |
                                (to_replicas ? PropagateTo::replicas : PropagateTo::none));
}

std::chrono::milliseconds ScriptRunner::elapsed() const {
  return std::chrono::floor<std::chrono::milliseconds>(parts_.clock.tick() - run_->start);
}

std::string_view ScriptRunner::watch() {
  if (!run_->is_busy) {
    const std::chrono::milliseconds threshold = parts_.settings.busy_reply_threshold;
    if (threshold.count() == 0 || elapsed() < threshold) return {};
    log::warning("Slow script detected: {} is still running after {} milliseconds. {} may end it.",
                 run_->invocation.script.name(), elapsed().count(), kill_command(run_->invocation.kind));
    run_->is_busy = true;
    parts_.engine.gates.set_for_everyone(Gate::busy_script, true);
  }
  serve_others();
  if (parts_.shutdown.is_stopping()) {
    // Half a script must reach neither the AOF nor a replica.
    parts_.propagator.sinks = {};
    run_->call.session.end(Session::Ending::now);
    return "ERR Script ended by SHUTDOWN";
  }
  if (!run_->is_killed) return {};
  log::notice("The slow script was ended by {}", kill_command(run_->invocation.kind));
  return "ERR Script killed by user with SCRIPT KILL...";
}

void ScriptRunner::serve_others() try {
  parts_.loop.process_events(eventloop::Pass::before_sleep | eventloop::Pass::file_events |
                             eventloop::Pass::dont_wait);
} catch (const std::exception& error) {
  log::warning("Could not serve clients during a slow script: {}", error.what());
}

Verdict ScriptRunner::keep_out_while_busy(const Request& request) {
  if (!request.session.is_from_primary_or_aof())
    return may_run_while_busy(request) ? Verdict{} : Verdict::refuse(busy_error());
  held_back_.push_back(request.session.id);
  return {Verdict::Kind::wait};
}

std::string_view ScriptRunner::busy_error() const {
  return run_->invocation.kind == ScriptKind::eval
             ? "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
             : "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.";
}

void ScriptRunner::kill(ScriptKind kind) {
  if (!run_) fail("NOTBUSY No scripts in execution right now.");
  if (session_.is_from_primary_or_aof()) {
    fail(
        "UNKILLABLE The busy script was sent by a master instance in the context of replication and cannot "
        "be killed.");
  }
  if (run_->has_written) {
    fail(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can either "
        "wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.");
  }
  if (kind != run_->invocation.kind) fail(busy_error());
  run_->is_killed = true;
}

}  // namespace aerie

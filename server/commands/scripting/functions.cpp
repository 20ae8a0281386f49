#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/glob.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/commands/keys/payloads.h"
#include "server/commands/scripting/common.h"
#include "server/scripting/scripting.h"
#include "store/rdb/payload.h"

namespace aerie {
namespace {

constexpr std::string_view engine_name = "LUA";

void fcall(Call& call, Scripting& scripting) {
  const Function* function = scripting.functions().find(call.args.next());
  if (!function) return call.reply.error("ERR Function not found");
  const Arguments keys = call.args.take(next_key_count(call, "ERR Bad number of keys provided"));
  scripting.runner.run(call, {*function, ScriptKind::function, keys, call.args.rest()});
}

void add_libraries(Call& call, Scripting& scripting, Arguments codes, FunctionRegistry::Policy policy) {
  // What the primary has loaded must load here too, however slow this machine is.
  scripting.functions().load(
      codes, policy,
      call.session.is_from_primary_or_aof() ? std::nullopt : FunctionRegistry::usual_time_limit);
  call.changed();
}

void expect_one_option_at_most(const Call& call) {
  if (call.args.remaining() > 1) fail_subcommand(call);
}

void load(Call& call, Scripting& scripting) {
  auto policy = FunctionRegistry::Policy::append;
  while (call.args.accept("REPLACE", 1)) policy = FunctionRegistry::Policy::replace;
  if (call.args.remaining() > 1) fail("ERR Unknown option given: " + std::string(excerpt(call.args.next())));
  const Arguments code = call.args.rest();
  add_libraries(call, scripting, code, policy);
  call.reply.bulk(parse_library_name(code.front()));
}

void dump(Call& call, Scripting& scripting) {
  std::vector<std::string_view> codes;
  for (const auto& [name, library] : scripting.functions().libraries()) codes.push_back(library.code);
  call.reply.bulk(store::rdb::dump_functions(codes, call.settings().rdbcompression).view());
}

FunctionRegistry::Policy next_restore_policy(ArgumentReader& args) {
  if (args.done() || args.accept("APPEND")) return FunctionRegistry::Policy::append;
  if (args.accept("REPLACE")) return FunctionRegistry::Policy::replace;
  if (args.accept("FLUSH")) return FunctionRegistry::Policy::flush;
  fail("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
}

void restore(Call& call, Scripting& scripting) {
  const std::string_view payload = call.args.next();
  expect_one_option_at_most(call);
  const Arguments options = call.args.all().subspan(call.args.position());
  const FunctionRegistry::Policy policy = next_restore_policy(call.args);
  if (!store::rdb::is_sealed(payload)) fail(unsealed_payload_error);
  std::vector<std::string> owned;
  try {
    owned = store::rdb::restore_functions(payload);
  } catch (const store::rdb::FormatError& error) {
    fail("ERR " + std::string(error.cause()));
  }
  const std::vector<std::string_view> codes(owned.begin(), owned.end());
  // The registry would refuse this too, but in FUNCTION LOAD's words.
  for (const std::string_view code : codes) {
    const std::string name(parse_library_name(code));
    if (policy == FunctionRegistry::Policy::append && scripting.functions().libraries().contains(name))
      fail("ERR Library " + name + " already exists");
  }
  add_libraries(call, scripting, codes, policy);
  // In the oldest version, which every replica reads.
  call.propagate({"FUNCTION", "RESTORE", store::rdb::dump_functions(codes, false).view()}, options);
  call.reply.ok();
}

void remove(Call& call, Scripting& scripting) {
  if (!scripting.functions().remove(call.args.next())) fail("ERR Library not found");
  call.changed();
  call.reply.ok();
}

void flush(Call& call, Scripting& scripting) {
  expect_one_option_at_most(call);
  if (!call.args.done() && !call.args.accept("SYNC") && !call.args.accept("ASYNC"))
    fail("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  scripting.flush_functions();
  call.changed();
  call.reply.ok();
}

void describe(ReplyWriter& reply, const Function& function) {
  reply.map(3);
  reply.bulk("name");
  reply.bulk(function.name());
  reply.bulk("description");
  reply.bulk_or_null(function.description);
  reply.bulk("flags");
  const auto is_set = [&](const ScriptFlagName& known) { return function.flags().*known.flag; };
  reply.set(static_cast<std::size_t>(std::ranges::count_if(script_flag_names, is_set)));
  for (const ScriptFlagName& known : script_flag_names) {
    if (is_set(known)) reply.simple(known.name);
  }
}

void describe(ReplyWriter& reply, std::string_view name, const Library& library, bool with_code) {
  reply.map(with_code ? 4 : 3);
  reply.bulk("library_name");
  reply.bulk(name);
  reply.bulk("engine");
  reply.bulk(engine_name);
  reply.bulk("functions");
  reply.array(library.functions.size());
  for (const Function& function : library.functions) describe(reply, function);
  if (!with_code) return;
  reply.bulk("library_code");
  reply.bulk(library.code);
}

void list(Call& call, Scripting& scripting) {
  bool with_code = false;
  std::optional<std::string_view> pattern;
  while (!call.args.done()) {
    if (!with_code && call.args.accept("WITHCODE")) {
      with_code = true;
    } else if (!pattern && call.args.accept("LIBRARYNAME")) {
      if (call.args.done()) fail("ERR library name argument was not given");
      pattern = call.args.next();
    } else {
      fail("ERR Unknown argument " + std::string(excerpt(call.args.next())));
    }
  }
  const ReplyWriter::Placeholder header = call.reply.defer();
  std::size_t count = 0;
  for (const auto& [name, library] : scripting.functions().libraries()) {
    if (pattern && !glob_match(*pattern, name, Case::insensitive)) continue;
    describe(call.reply, name, library, with_code);
    ++count;
  }
  call.reply.finish_array(header, count);
}

void describe_running(ReplyWriter& reply, const ScriptRunner& runner) {
  const ScriptRunner::Run* run = runner.running();
  if (!run) return reply.null();
  if (run->invocation.kind == ScriptKind::eval) fail(runner.busy_error());
  reply.map(3);
  reply.bulk("name");
  reply.bulk(run->invocation.script.name());
  reply.bulk("command");
  reply.array(run->call.args.all().size());
  for (const std::string_view word : run->call.args.all()) reply.bulk(word);
  reply.bulk("duration_ms");
  reply.integer(runner.elapsed().count());
}

void stats(Call& call, Scripting& scripting) {
  ReplyWriter& reply = call.reply;
  reply.map(2);
  reply.bulk("running_script");
  describe_running(reply, scripting.runner);
  reply.bulk("engines");
  reply.map(1);
  reply.bulk(engine_name);
  reply.map(2);
  reply.bulk("libraries_count");
  reply.integer(std::ssize(scripting.functions().libraries()));
  reply.bulk("functions_count");
  reply.integer(static_cast<std::int64_t>(scripting.functions().function_count()));
}

void kill(Call& call, Scripting& scripting) {
  scripting.runner.kill(ScriptKind::function);
  call.reply.ok();
}

CommandRow function_row(Scripting& scripting) {
  using enum CommandFlag;
  return {.name = "function",
          .arity = -2,
          .summary = "Manages libraries of functions.",
          .subcommands = {
              {.name = "load",
               .run = with(scripting, load),
               .arity = -3,
               .flags = write | denyoom | noscript,
               .syntax = "[REPLACE] function-code",
               .summary = "Adds a library, by running the code that registers its functions.",
               .tips = on_all_shards},
              {.name = "delete",
               .run = with(scripting, remove),
               .arity = 3,
               .flags = write | noscript,
               .syntax = "library-name",
               .summary = "Removes a library.",
               .tips = on_all_shards},
              {.name = "flush",
               .run = with(scripting, flush),
               .arity = -2,
               .flags = write | noscript,
               .syntax = "[ASYNC | SYNC]",
               .summary = "Removes all libraries.",
               .tips = on_all_shards},
              {.name = "dump",
               .run = with(scripting, dump),
               .arity = 2,
               .flags = noscript,
               .summary = "Returns all libraries in the form that FUNCTION RESTORE takes."},
              {.name = "restore",
               .run = with(scripting, restore),
               .arity = -3,
               .flags = write | denyoom | noscript,
               .syntax = "serialized-value [FLUSH | APPEND | REPLACE]",
               .summary = "Adds the libraries that FUNCTION DUMP gave, all or none.",
               .tips = on_all_shards},
              {.name = "list",
               .run = with(scripting, list),
               .arity = -2,
               .flags = noscript,
               .syntax = "[LIBRARYNAME library-name-pattern] [WITHCODE]",
               .summary = "Describes the libraries and their functions.",
               .tips = "nondeterministic_output_order"},
              {.name = "stats",
               .run = with(scripting, stats),
               .arity = 2,
               .flags = noscript | allow_busy,
               .summary = "Describes the running function, and counts libraries and functions.",
               .tips = "nondeterministic_output request_policy:all_shards response_policy:special"},
              {.name = "kill",
               .run = with(scripting, kill),
               .arity = 2,
               .flags = noscript | allow_busy,
               .summary = "Ends the running function, unless it has written.",
               .tips = "request_policy:all_shards response_policy:one_succeeded"},
              help_row(),
          }};
}

}  // namespace

void add_function_commands(CommandTable& table, Scripting& scripting) {
  constexpr std::string_view syntax = "function numkeys [key [key ...]] [arg [arg ...]]";
  table.add(Group::scripting, AclCategory::scripting,
            {
                script_call_row(scripting, {.name = "fcall",
                                            .run = with(scripting, fcall),
                                            .syntax = syntax,
                                            .summary = "Runs a function."}),
                script_call_row(scripting, {.name = "fcall_ro",
                                            .run = with(scripting, fcall),
                                            .syntax = syntax,
                                            .summary = "Runs a function that has the no-writes flag."}),
                function_row(scripting),
            });
}

}  // namespace aerie

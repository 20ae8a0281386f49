#include "server/scripting/scripting.h"

#include "server/commands/common/handler.h"
#include "server/commands/scripting/common.h"

namespace aerie {
namespace {

void eval(Call& call, Scripting& scripting) {
  const std::string_view text = call.args.next();
  const Arguments keys = call.args.take(next_key_count(call, errors::not_integer));
  const Callable& script = scripting.scripts().add(text, ScriptCache::Retention::evictable);
  scripting.runner.run(call, {script, ScriptKind::eval, keys, call.args.rest()});
}

void evalsha(Call& call, Scripting& scripting) {
  constexpr std::string_view no_script = "NOSCRIPT No matching script. Please use EVAL.";
  const std::string_view sha = call.args.next();
  if (sha.size() != sha1_hex_length) return call.reply.error(no_script);
  const Arguments keys = call.args.take(next_key_count(call, errors::not_integer));
  const Callable* script = scripting.scripts().use(sha);
  if (!script) return call.reply.error(no_script);
  scripting.runner.run(call, {*script, ScriptKind::eval, keys, call.args.rest()});
}

void load(Call& call, Scripting& scripting) {
  call.reply.bulk(scripting.scripts().add(call.args.next(), ScriptCache::Retention::pinned).name());
}

void exists(Call& call, Scripting& scripting) {
  call.reply.array(call.args.remaining());
  for (const std::string_view sha : call.args.rest())
    call.reply.integer(scripting.scripts().find(sha) ? 1 : 0);
}

void show(Call& call, Scripting& scripting) {
  const std::optional<std::string_view> text = scripting.scripts().text_of(call.args.next());
  if (!text) fail("NOSCRIPT No matching script.");
  call.reply.bulk(*text);
}

void flush(Call& call, Scripting& scripting) {
  if (!call.args.accept("SYNC")) call.args.accept("ASYNC");
  if (!call.args.done()) fail("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  scripting.flush_scripts();
  call.reply.ok();
}

void kill(Call& call, Scripting& scripting) {
  scripting.runner.kill(ScriptKind::eval);
  call.reply.ok();
}

void debug(Call& call) {
  if (call.args.accept("YES") || call.args.accept("SYNC")) fail("ERR Aerie has no Lua debugger");
  if (!call.args.accept("NO")) fail("ERR Use SCRIPT DEBUG YES/SYNC/NO");
  call.reply.ok();
}

CommandRow script_row(Scripting& scripting) {
  using enum CommandFlag;
  return {.name = "script",
          .arity = -2,
          .summary = "Manages the cache of scripts.",
          .subcommands = {
              {.name = "load",
               .run = with(scripting, load),
               .arity = 3,
               .flags = noscript | stale,
               .syntax = "script",
               .summary = "Compiles a script, keeps it, and returns its SHA-1.",
               .tips = on_all_nodes},
              {.name = "exists",
               .run = with(scripting, exists),
               .arity = -3,
               .flags = noscript,
               .syntax = "sha1 [sha1 ...]",
               .summary = "Checks which of these scripts are in the cache.",
               .tips = "request_policy:all_shards response_policy:agg_logical_and"},
              {.name = "show",
               .run = with(scripting, show),
               .arity = 3,
               .flags = noscript | stale,
               .syntax = "sha1",
               .summary = "Returns the text of a cached script."},
              {.name = "flush",
               .run = with(scripting, flush),
               .arity = -2,
               .flags = noscript,
               .syntax = "[ASYNC | SYNC]",
               .summary = "Empties the cache.",
               .tips = on_all_nodes},
              {.name = "kill",
               .run = with(scripting, kill),
               .arity = 2,
               .flags = noscript | allow_busy,
               .summary = "Ends the running script, unless it has written.",
               .tips = "request_policy:all_shards response_policy:one_succeeded"},
              {.name = "debug",
               .run = debug,
               .arity = 3,
               .flags = noscript,
               .syntax = "<YES | SYNC | NO>",
               .summary = "Accepts only NO: there is no debugger."},
              help_row(),
          }};
}

}  // namespace

void add_scripting_commands(CommandTable& table, Scripting& scripting) {
  constexpr std::string_view by_text = "script numkeys [key [key ...]] [arg [arg ...]]";
  constexpr std::string_view by_sha = "sha1 numkeys [key [key ...]] [arg [arg ...]]";
  table.add(Group::scripting, AclCategory::scripting,
            {
                script_call_row(scripting, {.name = "eval",
                                            .run = with(scripting, eval),
                                            .syntax = by_text,
                                            .summary = "Runs a Lua script."}),
                script_call_row(scripting, {.name = "eval_ro",
                                            .run = with(scripting, eval),
                                            .syntax = by_text,
                                            .summary = "Runs a Lua script that may not write."}),
                script_call_row(scripting, {.name = "evalsha",
                                            .run = with(scripting, evalsha),
                                            .syntax = by_sha,
                                            .summary = "Runs a cached script."}),
                script_call_row(scripting, {.name = "evalsha_ro",
                                            .run = with(scripting, evalsha),
                                            .syntax = by_sha,
                                            .summary = "Runs a cached script that may not write."}),
                script_row(scripting),
            });
}

}  // namespace aerie

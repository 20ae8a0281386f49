#include "server/monitoring/command_log.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"

namespace aerie {
namespace {

void write_entry(ReplyWriter& reply, const CommandLog::Entry& entry, const KeyFilter& may_read) {
  reply.array(6);
  for (const std::int64_t number : {entry.id, entry.unix_time, entry.cost}) reply.integer(number);
  const bool is_shown =
      std::ranges::all_of(entry.keys, [&](const std::string& key) { return may_read(entry.db, key); });
  reply.array(entry.words.size());
  for (const std::string& word : entry.words)
    reply.bulk(is_shown || &word == &entry.words.front() ? std::string_view(word) : "(redacted)");
  reply.bulk(entry.address);
  reply.bulk(entry.client_name);
}

using Kind = CommandLog::Kind;

std::size_t to_entry_count(std::string_view word) {
  return static_cast<std::size_t>(to_integer(word, -1, std::numeric_limits<std::int64_t>::max(),
                                             "ERR count should be greater than or equal to -1"));
}

// SLOWLOG has only one log, and COMMANDLOG's last word names one of three.
Kind read_kind(Call& call) {
  if (call.args.done() || call.args.accept("slow")) return Kind::slow;
  if (call.args.accept("large-request")) return Kind::large_request;
  if (call.args.accept("large-reply")) return Kind::large_reply;
  fail("ERR type should be one of the following: slow, large-request, large-reply");
}

void get(Call& call, CommandLog& log) {
  const std::size_t wanted = call.args.done() ? 10 : to_entry_count(call.args.next());
  const std::deque<CommandLog::Entry>& entries = log.entries(read_kind(call));
  const std::size_t count = std::min(wanted, entries.size());
  call.reply.array(count);
  const KeyFilter may_read = Access::readable_by(call.session);
  for (std::size_t index = 0; index < count; ++index) write_entry(call.reply, entries[index], may_read);
}

void get_slow(Call& call, CommandLog& log) {
  if (call.args.remaining() > 1) fail_subcommand(call);
  get(call, log);
}

void len(Call& call, CommandLog& log) { call.reply.integer(std::ssize(log.entries(read_kind(call)))); }

void reset(Call& call, CommandLog& log) {
  log.clear(read_kind(call));
  call.reply.ok();
}

}  // namespace

void add_command_log_commands(CommandTable& table, CommandLog& command_log) {
  using enum CommandFlag;
  constexpr CommandFlag flags = admin | loading | stale;
  constexpr std::string_view kinds = "<SLOW | LARGE-REQUEST | LARGE-REPLY>";
  table.add(Group::server, AclCategory::none,
            {{.name = "slowlog",
              .arity = -2,
              .summary = "Reads the log of slow commands.",
              .subcommands =
                  {
                      {.name = "get",
                       .run = with(command_log, get_slow),
                       .arity = -2,
                       .flags = flags,
                       .syntax = "[count]",
                       .summary = "Returns the newest entries: 10, or this many, or with -1 all.",
                       .tips = "request_policy:all_nodes nondeterministic_output"},
                      {.name = "len",
                       .run = with(command_log, len),
                       .arity = 2,
                       .flags = flags,
                       .summary = "Returns the number of entries.",
                       .tips = "request_policy:all_nodes response_policy:agg_sum nondeterministic_output"},
                      {.name = "reset",
                       .run = with(command_log, reset),
                       .arity = 2,
                       .flags = flags,
                       .summary = "Empties the log.",
                       .tips = on_all_nodes},
                      help_row(),
                  }},
             {.name = "commandlog",
              .arity = -2,
              .summary = "Reads the logs of slow commands, large requests and large replies.",
              .subcommands = {
                  {.name = "get",
                   .run = with(command_log, get),
                   .arity = 4,
                   .flags = flags,
                   .syntax = "count <SLOW | LARGE-REQUEST | LARGE-REPLY>",
                   .summary = "Returns this many of a log's newest entries, or with -1 all.",
                   .tips = "request_policy:all_nodes nondeterministic_output"},
                  {.name = "len",
                   .run = with(command_log, len),
                   .arity = 3,
                   .flags = flags,
                   .syntax = kinds,
                   .summary = "Returns the number of a log's entries.",
                   .tips = "request_policy:all_nodes response_policy:agg_sum nondeterministic_output"},
                  {.name = "reset",
                   .run = with(command_log, reset),
                   .arity = 3,
                   .flags = flags,
                   .syntax = kinds,
                   .summary = "Empties a log.",
                   .tips = on_all_nodes},
                  help_row(),
              }}});
}

}  // namespace aerie

#include <algorithm>
#include <cstdint>
#include <limits>

#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/monitoring/slow_log.h"

namespace aerie {
namespace {

void write_entry(ReplyWriter& reply, const SlowLog::Entry& entry) {
  reply.array(6);
  for (const std::int64_t number : {entry.id, entry.unix_time, entry.duration.count()}) reply.integer(number);
  reply.array(entry.words.size());
  for (const std::string& word : entry.words) reply.bulk(word);
  reply.bulk(entry.address);
  reply.bulk(entry.client_name);
}

void get(Call& call, SlowLog& log) {
  if (call.args.remaining() > 1) fail_subcommand(call);
  const std::int64_t wanted = call.args.done()
                                  ? 10
                                  : to_integer(call.args.next(), -1, std::numeric_limits<std::int64_t>::max(),
                                               "ERR count should be greater than or equal to -1");
  const std::size_t count = std::min(static_cast<std::size_t>(wanted), log.entries().size());
  call.reply.array(count);
  for (std::size_t index = 0; index < count; ++index) write_entry(call.reply, log.entries()[index]);
}

void len(Call& call, SlowLog& log) { call.reply.integer(std::ssize(log.entries())); }

void reset(Call& call, SlowLog& log) {
  log.clear();
  call.reply.ok();
}

}  // namespace

void add_slowlog_commands(CommandTable& table, SlowLog& slow_log) {
  using enum CommandFlag;
  constexpr CommandFlag flags = admin | loading | stale;
  table.add(Group::server, AclCategory::none,
            {{.name = "slowlog",
              .arity = -2,
              .summary = "Reads the log of slow commands.",
              .subcommands = {
                  {.name = "get",
                   .run = with(slow_log, get),
                   .arity = -2,
                   .flags = flags,
                   .syntax = "[count]",
                   .summary = "Returns the newest entries: 10, or this many, or with -1 all.",
                   .tips = "request_policy:all_nodes nondeterministic_output"},
                  {.name = "len",
                   .run = with(slow_log, len),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Returns the number of entries.",
                   .tips = "request_policy:all_nodes response_policy:agg_sum nondeterministic_output"},
                  {.name = "reset",
                   .run = with(slow_log, reset),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Empties the log.",
                   .tips = on_all_nodes},
                  help_row(),
              }}});
}

}  // namespace aerie

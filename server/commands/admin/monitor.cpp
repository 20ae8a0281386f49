#include "server/commands/common/handler.h"
#include "server/monitoring/monitors.h"

namespace aerie {
namespace {

void monitor(Call& call, Monitors& monitors) {
  if (!call.can_block()) fail("ERR MONITOR isn't allowed for DENY BLOCKING client");
  if (call.session.is_monitor || call.session.is_replica) return;
  monitors.add(call.session);
  call.reply.ok();
}

}  // namespace

void add_monitor_command(CommandTable& table, Monitors& monitors) {
  using enum CommandFlag;
  table.add(Group::server, AclCategory::none,
            {{.name = "monitor",
              .run = with(monitors, monitor),
              .arity = 1,
              .flags = admin | noscript | loading | stale,
              .summary = "Streams every command that the server runs."}});
}

}  // namespace aerie

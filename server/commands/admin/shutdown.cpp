#include "server/commands/common/handler.h"
#include "server/process/log.h"
#include "server/replication/shutdown_delay.h"

namespace aerie {
namespace {

void shut_down(Call& call, ShutdownDelay& shutdown) {
  using enum ShutdownFlag;
  ShutdownFlag flags = ShutdownFlag::none;
  bool aborts = false;
  while (!call.args.done()) {
    if (call.args.accept("NOSAVE")) {
      flags |= nosave;
    } else if (call.args.accept("SAVE")) {
      flags |= save;
    } else if (call.args.accept("NOW")) {
      flags |= now;
    } else if (call.args.accept("FORCE")) {
      flags |= force;
    } else if (call.args.accept("SAFE")) {
      flags |= safe;
    } else if (call.args.accept("ABORT")) {
      aborts = true;
    } else {
      fail(errors::syntax);
    }
  }
  if ((aborts && flags != none) || has_all(flags, save | nosave)) fail(errors::syntax);
  if (aborts) {
    if (!shutdown.is_waiting()) fail("ERR No shutdown in progress.");
    shutdown.abort();
    return call.reply.ok();
  }
  if (!call.can_block()) flags |= now;

  log::notice("User requested shutdown...");
  switch (shutdown.request(flags)) {
    case ShutdownDelay::Outcome::stopping: return call.session.end(Session::Ending::after_reply);
    case ShutdownDelay::Outcome::waiting: return shutdown.await(call);
    case ShutdownDelay::Outcome::refused: fail(ShutdownDelay::refusal);
  }
}

}  // namespace

void add_shutdown_command(CommandTable& table, ShutdownDelay& shutdown) {
  using enum CommandFlag;
  table.add(Group::server, AclCategory::none,
            {{.name = "shutdown",
              .run = with(shutdown, shut_down),
              .arity = -1,
              .flags = admin | noscript | loading | stale | no_multi | allow_busy,
              .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [SAFE] [ABORT]",
              .summary = "Stops the server, after saving if it is set up to."}});
}

}  // namespace aerie

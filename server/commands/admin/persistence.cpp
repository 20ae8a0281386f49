#include "server/persistence/persistence.h"

#include <string>

#include "server/commands/admin/debug.h"
#include "server/commands/common/handler.h"
#include "server/commands/families.h"

namespace aerie {
namespace {

constexpr std::string_view already_saving = "ERR Background save already in progress";

// Replies OK, or fails with `opening` and the cause.
void run_blocking(Call& call, std::string_view opening, const std::function<void()>& work) try {
  work();
  call.reply.ok();
} catch (const std::runtime_error& error) {
  fail(std::string(opening) + error.what());
}

void save(Call& call, Persistence& persistence) {
  if (persistence.saver.is_saving() || persistence.snapshots.is_sending()) fail(already_saving);
  run_blocking(call, "ERR ", [&] { persistence.saver.save(); });
}

void cancel_bgsave(Call& call, Saver& saver) {
  if (!saver.is_saving()) fail("ERR Background saving is currently not in progress or scheduled");
  call.reply.simple(saver.has_begun() ? "Background saving cancelled"
                                      : "Scheduled background saving cancelled");
  saver.cancel();
}

void bgsave(Call& call, Persistence& persistence) {
  if (call.args.remaining() == 1 && call.args.accept("cancel")) return cancel_bgsave(call, persistence.saver);
  const bool may_wait = call.args.accept("schedule") || call.session.transaction->is_executing;
  call.args.expect_end();
  if (call.settings().dbfilename.empty()) fail("ERR dbfilename is empty");
  if (persistence.saver.is_saving() && !persistence.aof.is_rewriting()) fail(already_saving);
  if (persistence.aof.is_rewriting() && !may_wait) {
    fail(persistence.saver.is_saving() ? already_saving
                                       : "ERR Another child process is active (AOF?): can't BGSAVE right "
                                         "now. Use BGSAVE SCHEDULE in order to "
                                         "schedule a BGSAVE whenever possible.");
  }
  const bool starts = persistence.snapshots.is_idle() && !call.session.transaction->is_executing;
  persistence.saver.save_in_background();
  if (starts) persistence.snapshots.start_next();
  call.reply.simple(starts ? "Background saving started" : "Background saving scheduled");
}

void bgrewriteaof(Call& call, Persistence& persistence) {
  Aof& aof = persistence.aof;
  if (aof.is_rewriting() && !persistence.snapshots.is_writing(false))
    fail("ERR Background append only file rewriting already in progress");
  const bool starts = persistence.snapshots.is_idle() && !call.session.transaction->is_executing;
  aof.rewrite();
  if (!aof.is_rewriting())
    fail("ERR Can't execute an AOF background rewriting. Please check the server logs for more information.");
  if (starts) persistence.snapshots.start_next();
  call.reply.simple(starts ? "Background append only file rewriting started"
                           : "Background append only file rewriting scheduled");
}

void lastsave(Call& call, Persistence& persistence) {
  call.reply.integer(persistence.saver.last_save_time());
}

void debug_reload(Call& call, Persistence& persistence) {
  const bool saves_first = !call.args.accept("nosave");
  if (!call.args.done()) fail("ERR DEBUG RELOAD only supports the NOSAVE option.");
  run_blocking(call,
               "ERR Error trying to load the RDB dump: ", [&] { persistence.reload_snapshot(saves_first); });
}

void debug_loadaof(Call& call, Persistence& persistence) {
  run_blocking(call, "ERR Error trying to load the AOF files: ", [&] { persistence.reload_aof(); });
}

}  // namespace

void add_debug_actions_on_files(DebugActions& actions, Persistence& persistence) {
  actions.add({
      {.name = "reload",
       .run = with(persistence, debug_reload),
       .maximum = DebugAction::any_number,
       .syntax = "[NOSAVE]",
       .summary = "Saves a snapshot, and replaces the data by loading it."},
      {.name = "loadaof",
       .run = with(persistence, debug_loadaof),
       .summary = "Replaces the data by replaying the append-only file."},
  });
}

void add_persistence_commands(CommandTable& table, Persistence& persistence) {
  using enum CommandFlag;
  constexpr CommandFlag saving = admin | noscript | no_async_loading;
  table.add(Group::server, AclCategory::none,
            {
                {.name = "save",
                 .run = with(persistence, save),
                 .arity = 1,
                 .flags = saving | no_multi,
                 .summary = "Writes a snapshot while all clients wait."},
                {.name = "bgsave",
                 .run = with(persistence, bgsave),
                 .arity = -1,
                 .flags = saving,
                 .syntax = "[SCHEDULE | CANCEL]",
                 .summary = "Writes a snapshot of this instant in the background."},
                {.name = "bgrewriteaof",
                 .run = with(persistence, bgrewriteaof),
                 .arity = 1,
                 .flags = saving,
                 .summary = "Replaces the append-only file by a shorter one, in the background."},
                {.name = "lastsave",
                 .run = with(persistence, lastsave),
                 .arity = 1,
                 .flags = loading | stale | fast,
                 .summary = "Returns the Unix time of the last snapshot that succeeded.",
                 .acl = AclCategory::admin | AclCategory::dangerous,
                 .tips = "nondeterministic_output"},
            });
}

}  // namespace aerie

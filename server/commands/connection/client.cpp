#include <chrono>
#include <cstdint>
#include <string>

#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/commands/connection/client_names.h"
#include "server/engine/blocking.h"
#include "server/engine/pause.h"

namespace aerie {
namespace {

void id(Call& call) { call.reply.integer(static_cast<std::int64_t>(call.session.id)); }

void getname(Call& call) {
  if (call.session.name.empty()) {
    call.reply.null();
  } else {
    call.reply.bulk(call.session.name);
  }
}

void setname(Call& call) {
  call.session.name = checked_client_name(call.args.next());
  call.reply.ok();
}

void setinfo(Call& call) {
  const std::string_view attribute = call.args.next();
  const std::string_view value = call.args.next();
  const bool is_name = is_keyword(attribute, "LIB-NAME");
  if (!is_name && !is_keyword(attribute, "LIB-VER"))
    fail("ERR Unrecognized option '" + std::string(excerpt(attribute)) + "'");
  if (!is_one_word(value))
    fail("ERR " + std::string(attribute) + " cannot contain spaces, newlines or special characters.");
  (is_name ? call.session.library_name : call.session.library_version) = value;
  call.reply.ok();
}

template <bool Session::*Switch>
void set_switch(Call& call) {
  const bool on = call.args.accept("ON");
  if (!on && !call.args.accept("OFF")) fail(errors::syntax);
  call.session.*Switch = on;
  call.session.raise_output_limit();
  call.reply.ok();
}

// What is unknown is passed over, so that a newer client can name all that it can do.
void capa(Call& call) {
  for (const std::string_view capability : call.args.rest()) {
    if (is_keyword(capability, "redirect")) call.session.gates |= Gate::redirect;
  }
  call.reply.ok();
}

void reply(Call& call) {
  using enum Session::Replies;
  Session::Replies& replies = call.session.replies;
  if (call.args.accept("ON")) {
    replies = on;
    return call.reply.ok();
  }
  const bool skips = call.args.accept("SKIP");
  if (!skips && !call.args.accept("OFF")) fail(errors::syntax);
  // EXEC has announced how many replies there will be.
  if (call.session.transaction->is_executing)
    fail("ERR CLIENT REPLY OFF and SKIP are not allowed inside a transaction");
  replies = skips && replies != off ? skip_next : off;
}

void pause(Call& call, Pause& pauses) {
  if (call.args.remaining() > 2) fail_subcommand(call);
  const std::string_view timeout = call.args.next();
  const bool only_writes = call.args.accept("WRITE");
  if (!call.args.done() && !call.args.accept("ALL")) fail("ERR CLIENT PAUSE mode must be WRITE or ALL");
  const std::chrono::milliseconds duration = timeout_in_milliseconds(timeout, call.now());
  if (duration.count() > 0)
    pauses.begin(Pause::Cause::client_command,
                 only_writes ? Pause::Extent::writes : Pause::Extent::everything, duration);
  call.reply.ok();
}

void unpause(Call& call, Pause& pauses) {
  pauses.end(Pause::Cause::client_command);
  call.reply.ok();
}

void unblock(Call& call, const Sessions& sessions, Blocking& blocking) {
  if (call.args.remaining() > 2) fail_subcommand(call);
  const std::string_view id = call.args.next();
  Blocking::Answer answer;
  if (call.args.accept("ERROR")) {
    answer = [](ReplyWriter& reply) { reply.error("UNBLOCKED client unblocked via CLIENT UNBLOCK"); };
  } else if (!call.args.done() && !call.args.accept("TIMEOUT")) {
    fail("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  }
  Session* session = sessions.find(static_cast<std::uint64_t>(to_integer(id)));
  call.reply.integer(session && blocking.release(*session, answer));
}

}  // namespace

void add_client_commands(CommandTable& table, const Sessions& sessions, Blocking& waiters, Pause& pauses) {
  using enum CommandFlag;
  constexpr CommandFlag flags = noscript | loading | stale;
  table.add(
      Group::connection, AclCategory::connection,
      {{.name = "client",
        .arity = -2,
        .summary = "Inspects and controls connections.",
        .subcommands = {
            {.name = "id", .run = id, .arity = 2, .flags = flags, .summary = "Returns this connection's ID."},
            {.name = "getname",
             .run = getname,
             .arity = 2,
             .flags = flags,
             .summary = "Returns this connection's name."},
            {.name = "setname",
             .run = setname,
             .arity = 3,
             .flags = flags,
             .syntax = "connection-name",
             .summary = "Names this connection.",
             .tips = on_all_nodes},
            {.name = "setinfo",
             .run = setinfo,
             .arity = 4,
             .flags = flags,
             .syntax = "<LIB-NAME libname | LIB-VER libver>",
             .summary = "Sets the name or version of the client library.",
             .tips = on_all_nodes},
            {.name = "capa",
             .run = capa,
             .arity = -3,
             .flags = flags | allow_busy,
             .syntax = "capability [capability ...]",
             .summary = "With REDIRECT, has a replica answer with its primary's address."},
            {.name = "no-evict",
             .run = set_switch<&Session::no_evict>,
             .arity = 3,
             .flags = admin | flags,
             .syntax = "<ON | OFF>",
             .summary = "Exempts this connection from maxmemory-clients."},
            {.name = "no-touch",
             .run = set_switch<&Session::no_touch>,
             .arity = 3,
             .flags = flags,
             .syntax = "<ON | OFF>",
             .summary = "Keeps this connection's commands from counting as uses of keys."},
            {.name = "reply",
             .run = reply,
             .arity = 3,
             .flags = flags,
             .syntax = "<ON | OFF | SKIP>",
             .summary = "Switches replies on or off, or drops the next one."},
            {.name = "pause",
             .run = with(pauses, pause),
             .arity = -3,
             .flags = admin | flags,
             .syntax = "timeout [WRITE | ALL]",
             .summary = "Pauses all commands, or writes, for some milliseconds."},
            {.name = "unpause",
             .run = with(pauses, unpause),
             .arity = 2,
             .flags = admin | flags,
             .summary = "Resumes the clients that CLIENT PAUSE has paused."},
            {.name = "unblock",
             .run = [&](Call& call) { unblock(call, sessions, waiters); },
             .arity = -3,
             .flags = admin | flags,
             .syntax = "client-id [TIMEOUT | ERROR]",
             .summary = "Ends the wait of another connection's blocking command."},
            help_row(),
        }}});
}

}  // namespace aerie

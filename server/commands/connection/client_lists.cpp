// The subcommands of CLIENT that pick among all clients.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/commands/connection/client_filters.h"
#include "server/session/client_info.h"
#include "server/session/sessions.h"

namespace aerie {
namespace {

// One that has been killed is only waiting for the end of the turn.
std::vector<Session*> select(const Sessions& sessions, const std::vector<ClientFilter>& filters) {
  std::vector<Session*> found;
  for (const auto& entry : sessions.by_id()) {
    const Session& session = *entry.second;
    const auto passes = [&](const ClientFilter& filter) { return filter(session); };
    if (session.ending != Session::Ending::now && std::ranges::all_of(filters, passes))
      found.push_back(entry.second);
  }
  return found;
}

void list(Call& call, const Sessions& sessions, const Access& access, const Clock& clock) {
  std::vector<Session*> listed;
  // Redis's form, which keeps the order of the IDs.
  const Arguments words = call.args.all().subspan(call.args.position());
  if (std::ranges::count_if(words, is_client_filter) == 1 && call.args.accept("ID", 1)) {
    for (const std::string_view word : call.args.rest()) {
      const auto id = static_cast<std::uint64_t>(to_integer(word, "ERR Invalid client ID"));
      if (Session* session = sessions.find(id)) listed.push_back(session);
    }
  } else {
    listed = select(sessions, read_client_filters(call, access, clock, false));
  }
  std::string text;
  for (const Session* session : listed) text += describe_client(*session, clock) + "\n";
  call.reply.verbatim(text);
}

void kill(Call& call, const Sessions& sessions, const Access& access, const Clock& clock) {
  const bool is_old_form = call.args.remaining() == 1;
  const std::vector<Session*> victims =
      select(sessions, is_old_form ? std::vector{by_address(call.args.next())}
                                   : read_client_filters(call, access, clock, true));
  if (is_old_form && victims.empty()) fail("ERR No such client");
  for (Session* victim : victims)
    victim->end(victim == &call.session ? Session::Ending::after_reply : Session::Ending::now);
  if (is_old_form) {
    call.reply.ok();
  } else {
    call.reply.integer(std::ssize(victims));
  }
}

}  // namespace

void add_client_list_commands(CommandTable& table, const Sessions& sessions, const Access& access,
                              const Clock& clock) {
  using enum CommandFlag;
  constexpr CommandFlag flags = noscript | loading | stale;
  table.extend(
      "client",
      {
          {.name = "info",
           .run = [&](Call& call) { call.reply.verbatim(describe_client(call.session, clock) + "\n"); },
           .arity = 2,
           .flags = flags,
           .summary = "Describes this connection.",
           .acl = AclCategory::connection,
           .tips = "nondeterministic_output"},
          {.name = "list",
           .run = [&](Call& call) { list(call, sessions, access, clock); },
           .arity = -2,
           .flags = admin | flags,
           .syntax = "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [ID client-id [client-id ...]] [filter "
                     "value [filter value ...]]",
           .summary = "Describes connections, one a line.",
           .acl = AclCategory::connection,
           .tips = "nondeterministic_output"},
          {.name = "kill",
           .run = [&](Call& call) { kill(call, sessions, access, clock); },
           .arity = -3,
           .flags = admin | flags,
           .syntax = "<ip:port | [ID client-id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER username] "
                     "[ADDR ip:port] [LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds] [filter value "
                     "[filter value ...]]>",
           .summary = "Closes the connections that pass all the filters.",
           .acl = AclCategory::connection},
      });
}

}  // namespace aerie

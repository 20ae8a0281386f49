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
#include "server/session/client_info.h"
#include "server/session/sessions.h"

namespace aerie {
namespace {

enum class ClientType : std::uint8_t { normal, primary, replica, pubsub };
using Filter = std::function<bool(const Session&)>;

ClientType type_of(const Session& session) {
  if (session.origin == Session::Origin::primary) return ClientType::primary;
  if (session.is_replica) return ClientType::replica;
  return session.is_subscribed() ? ClientType::pubsub : ClientType::normal;
}

ClientType to_type(std::string_view word) {
  if (is_keyword(word, "normal")) return ClientType::normal;
  if (is_keyword(word, "master")) return ClientType::primary;
  if (is_keyword(word, "replica") || is_keyword(word, "slave")) return ClientType::replica;
  if (is_keyword(word, "pubsub")) return ClientType::pubsub;
  fail("ERR Unknown client type '" + std::string(excerpt(word)) + "'");
}

Filter by_type(std::string_view word) {
  return [type = to_type(word)](const Session& session) { return type_of(session) == type; };
}

Filter by_address(std::string LinkDetails::*end, std::string_view address) {
  return [=](const Session& session) { return session.link_details().*end == address; };
}

// One that has been killed is only waiting for the end of the turn.
std::vector<Session*> select(const Sessions& sessions, const std::vector<Filter>& filters) {
  std::vector<Session*> found;
  for (const auto& entry : sessions.by_id()) {
    const Session& session = *entry.second;
    const auto passes = [&](const Filter& filter) { return filter(session); };
    if (session.ending != Session::Ending::now && std::ranges::all_of(filters, passes))
      found.push_back(entry.second);
  }
  return found;
}

void list(Call& call, const Sessions& sessions, const Clock& clock) {
  std::vector<Session*> listed;
  if (call.args.accept("ID", 1)) {
    for (const std::string_view word : call.args.rest()) {
      const auto id = static_cast<std::uint64_t>(to_integer(word, "ERR Invalid client ID"));
      if (Session* session = sessions.find(id)) listed.push_back(session);
    }
  } else if (call.args.remaining() == 2 && call.args.accept("TYPE")) {
    listed = select(sessions, {by_type(call.args.next())});
  } else {
    call.args.expect_end();
    listed = select(sessions, {});
  }
  std::string text;
  for (const Session* session : listed) text += describe_client(*session, clock) + "\n";
  call.reply.verbatim(text);
}

Filter next_filter(ArgumentReader& args, const Access& access, const Clock& clock) {
  const std::string_view option = args.next();
  const std::string_view value = args.next();
  if (is_keyword(option, "TYPE")) return by_type(value);
  if (is_keyword(option, "ADDR")) return by_address(&LinkDetails::address, value);
  if (is_keyword(option, "LADDR")) return by_address(&LinkDetails::local_address, value);
  if (is_keyword(option, "ID")) {
    const auto id = static_cast<std::uint64_t>(to_integer(value, 1, std::numeric_limits<std::int64_t>::max(),
                                                          "ERR client-id should be greater than 0"));
    return [id](const Session& session) { return session.id == id; };
  }
  if (is_keyword(option, "USER")) {
    if (!access.has_user(value)) fail("ERR No such user '" + std::string(excerpt(value)) + "'");
    return [value](const Session& session) { return session.login->user_name == value; };
  }
  if (!is_keyword(option, "MAXAGE")) fail(errors::syntax);
  const std::int64_t age = to_integer(value, "ERR maxage is not an integer or out of range");
  if (age <= 0) fail("ERR maxage should be greater than 0");
  return [&clock, age](const Session& session) {
    return (clock.steady() - session.created.get()) / std::chrono::seconds(1) >= age;
  };
}

std::vector<Filter> kill_filters(Call& call, const Access& access, const Clock& clock) {
  std::vector<Filter> filters;
  bool spares_caller = true;
  while (!call.args.done()) {
    if (call.args.accept("SKIPME", 1)) {
      spares_caller = call.args.accept("YES");
      if (!spares_caller && !call.args.accept("NO")) fail(errors::syntax);
    } else {
      filters.push_back(next_filter(call.args, access, clock));
    }
  }
  if (spares_caller)
    filters.emplace_back([&call](const Session& session) { return &session != &call.session; });
  return filters;
}

void kill(Call& call, const Sessions& sessions, const Access& access, const Clock& clock) {
  const bool is_old_form = call.args.remaining() == 1;
  const std::vector<Session*> victims =
      select(sessions, is_old_form ? std::vector{by_address(&LinkDetails::address, call.args.next())}
                                   : kill_filters(call, access, clock));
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
           .run = [&](Call& call) { list(call, sessions, clock); },
           .arity = -2,
           .flags = admin | flags,
           .syntax = "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [ID client-id [client-id ...]]",
           .summary = "Describes connections, one a line.",
           .acl = AclCategory::connection,
           .tips = "nondeterministic_output"},
          {.name = "kill",
           .run = [&](Call& call) { kill(call, sessions, access, clock); },
           .arity = -3,
           .flags = admin | flags,
           .syntax = "<ip:port | [ID client-id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER username] "
                     "[ADDR ip:port] [LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds]>",
           .summary = "Closes the connections that pass all the filters.",
           .acl = AclCategory::connection},
      });
}

}  // namespace aerie

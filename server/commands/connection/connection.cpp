#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "server/acl/access.h"
#include "server/cluster/cluster.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/module_list.h"
#include "server/commands/connection/client_names.h"
#include "server/config/version.h"
#include "server/info/info.h"
#include "server/session/sessions.h"

namespace aerie {
namespace {

constexpr std::string_view wrong_password = "WRONGPASS invalid username-password pair or user is disabled.";

void ping(Call& call) {
  if (call.args.remaining() > 1) call.fail_arity();
  if (call.session.is_subscribed() && !call.reply.resp3()) {
    call.reply.array(2);
    call.reply.bulk("pong");
    call.reply.bulk(call.args.done() ? "" : call.args.next());
  } else if (call.args.done()) {
    call.reply.raw("+PONG\r\n");
  } else {
    call.reply.bulk(call.args.next());
  }
}

void echo(Call& call) { call.reply.bulk(call.args.next()); }

bool log_in(Call& call, Access& access, std::string_view user, std::string_view password) {
  return access.log_in({call.session, call.command, call.args.all()}, user, password);
}

void log_in_as_node(Call& call, const cluster::Cluster* cluster) {
  if (!cluster) fail("ERR Cannot authenticate as an internal connection on non-cluster instances");
  if (!cluster->is_secret(call.args.next())) fail("WRONGPASS invalid internal password");
  Access::log_in_as_node(call.session);
  call.reply.ok();
}

void auth(Call& call, Access& access, const cluster::Cluster* cluster) {
  if (call.args.remaining() > 2) fail(errors::syntax);
  const bool names_user = call.args.remaining() == 2;
  if (names_user && call.args.accept("internal connection")) return log_in_as_node(call, cluster);
  if (!names_user && !access.default_user_has_password()) {
    return call.reply.error(
        "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
        "configuration is correct?");
  }
  const std::string_view user = names_user ? call.args.next() : Access::default_user;
  if (log_in(call, access, user, call.args.next())) {
    call.reply.ok();
  } else {
    call.reply.error(wrong_password);
  }
}

void describe_server(Call& call) {
  ReplyWriter& reply = call.reply;
  const std::string& zone = call.settings().availability_zone;
  reply.map(zone.empty() ? 7 : 8);
  reply_field(reply, "server", "redis");
  reply_field(reply, "version", redis_version);
  reply.bulk("proto");
  reply.integer(reply.resp3() ? 3 : 2);
  reply.bulk("id");
  reply.integer(static_cast<std::int64_t>(call.session.id));
  reply_field(reply, "mode", call.settings().cluster_enabled ? "cluster" : "standalone");
  reply_field(reply, "role", call.dataset().follows_primary ? "replica" : "master");
  reply.bulk("modules");
  write_module_list(reply);
  if (!zone.empty()) reply_field(reply, "availability_zone", zone);
}

void hello(Call& call, Access& access) {
  bool resp3 = call.reply.resp3();
  if (!call.args.done()) {
    const auto version =
        to_integer(call.args.next(), "ERR Protocol version is not an integer or out of range");
    if (version != 2 && version != 3) fail("NOPROTO unsupported protocol version");
    resp3 = version == 3;
  }
  Arguments login;
  std::optional<std::string_view> name;
  while (!call.args.done()) {
    if (call.args.accept("AUTH", 2)) {
      login = call.args.take(2);
    } else if (call.args.accept("SETNAME", 1)) {
      name = checked_client_name(call.args.next());
    } else {
      fail("ERR Syntax error in HELLO option '" + std::string(excerpt(call.args.next())) + "'");
    }
  }
  if (!login.empty() && !log_in(call, access, login[0], login[1])) return call.reply.error(wrong_password);
  if (!call.session.is_authenticated()) {
    return call.reply.error(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH "
        "<user> <pass> option can be used to authenticate the client and select the RESP protocol version at "
        "the same time");
  }
  if (name) call.session.name = *name;
  call.reply.set_resp3(resp3);
  describe_server(call);
}

void select(Call& call) {
  const std::string_view word = call.args.next();
  if (call.settings().cluster_enabled && to_integer(word) != 0)
    fail("ERR SELECT is not allowed in cluster mode");
  call.session.db = to_database(call, word);
  call.reply.ok();
}

void reset(Call& call, Sessions& sessions) {
  if (call.session.is_replica || call.session.origin != Session::Origin::client)
    fail("ERR can only reset normal client connections");
  sessions.reset(call.session);
  call.reply.simple("RESET");
}

void quit(Call& call) {
  call.reply.ok();
  call.session.end(Session::Ending::after_reply);
}

void time(Call& call, const Clock& clock) {
  const std::int64_t microseconds = clock.wall().time_since_epoch() / std::chrono::microseconds(1);
  call.reply.array(2);
  call.reply.bulk_integer(microseconds / std::micro::den);
  call.reply.bulk_integer(microseconds % std::micro::den);
}

}  // namespace

void add_connection_commands(CommandTable& table, Access& access, Sessions& sessions, const Clock& clock,
                             const cluster::Cluster* cluster) {
  using enum CommandFlag;
  constexpr CommandFlag always = noscript | loading | stale | fast | no_auth | allow_busy;
  table.add(
      Group::connection, AclCategory::connection,
      {
          {.name = "ping",
           .run = ping,
           .arity = -1,
           .flags = fast,
           .syntax = "[message]",
           .summary = "Answers PONG, or with the message.",
           .tips = on_all_shards},
          {.name = "echo",
           .run = echo,
           .arity = 2,
           .flags = loading | stale | fast,
           .syntax = "message",
           .summary = "Answers with the message."},
          {.name = "auth",
           .run = [&access, cluster](Call& call) { auth(call, access, cluster); },
           .arity = -2,
           .flags = always,
           .syntax = "[username] password",
           .summary = "Logs in."},
          {.name = "hello",
           .run = with(access, hello),
           .arity = -1,
           .flags = always,
           .syntax = "[protover [AUTH username password] [SETNAME clientname]]",
           .summary = "Chooses the protocol, logs in and describes the server."},
          {.name = "select",
           .run = select,
           .arity = 2,
           .flags = loading | stale | fast,
           .syntax = "index",
           .summary = "Selects the connection's database."},
          {.name = "reset",
           .run = with(sessions, reset),
           .arity = 1,
           .flags = always,
           .summary = "Resets the connection to the state of a new one."},
          {.name = "quit", .run = quit, .arity = -1, .flags = always, .summary = "Closes the connection."},
      });
  table.add(Group::server, AclCategory::none,
            {
                {.name = "time",
                 .run = with(clock, time),
                 .arity = 1,
                 .flags = loading | stale | fast,
                 .summary = "Returns the server's time in seconds and microseconds.",
                 .tips = "nondeterministic_output"},
            });
}

}  // namespace aerie

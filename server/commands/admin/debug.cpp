#include "server/commands/admin/debug.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/process/log.h"
#include "server/upkeep/active_expiry.h"

namespace aerie {
namespace {

void debug(Call& call, const DebugActions& actions) {
  if (!is_permitted(call.settings().enable_debug_command, call.session)) fail(debug_is_off);
  const std::string_view name = call.args.next();
  const auto action =
      std::ranges::find_if(actions.all, [&](const DebugAction& one) { return is_keyword(name, one.name); });
  if (action == actions.all.end() || call.args.remaining() < action->minimum ||
      call.args.remaining() > action->maximum)
    fail_subcommand(call);
  action->run(call);
}

void list_actions(Call& call, const DebugActions& actions) {
  begin_help(call, actions.all.size());
  for (const DebugAction& action : actions.all) add_to_help(call, action.name, action.syntax, action.summary);
}

void sleep(Call& call) {
  constexpr double longest = 24 * 60 * 60;
  std::this_thread::sleep_for(
      std::chrono::duration<double>(std::clamp(to_double(call.args.next()), 0.0, longest)));
  call.reply.ok();
}

void set_active_expire(Call& call, ActiveExpiry& expiry) {
  expiry.set_enabled(parse_integer(call.args.next()).value_or(0) != 0);
  call.reply.ok();
}

void write_to_log(Call& call) {
  log::warning("DEBUG LOG: {}", call.args.next());
  call.reply.ok();
}

void sample_attribute(ReplyWriter& reply) {
  if (reply.resp3()) {
    reply.attribute(1);
    reply.bulk("key-popularity");
    reply.array(2);
    reply.bulk("key:123");
    reply.integer(90);
  }
  reply.bulk("Some real reply following the attribute");
}

void sample_push(Call& call) {
  if (!call.reply.resp3()) fail("ERR RESP2 is not supported by this command");
  call.reply.bulk("Some real reply following the push reply");
  call.session.push([](ReplyWriter& push) {
    push.push(2);
    push.bulk("server-cpu-usage");
    push.integer(42);
  });
}

// Client libraries' tests expect these very samples.
void protocol_sample(Call& call) {
  ReplyWriter& reply = call.reply;
  const std::string type = lowercase(call.args.next());
  if (type == "string") return reply.bulk("Hello World");
  if (type == "integer") return reply.integer(12345);
  if (type == "double") return reply.real(3.141);  // NOLINT(modernize-use-std-numbers)
  if (type == "bignum") return reply.big_number("1234567999999999999999999999999999999");
  if (type == "null") return reply.null();
  if (type == "verbatim") return reply.verbatim("This is a verbatim\nstring");
  if (type == "true" || type == "false") return reply.boolean(type == "true");
  if (type == "attrib") return sample_attribute(reply);
  if (type == "push") return sample_push(call);
  if (type != "array" && type != "set" && type != "map") {
    fail(
        "ERR Wrong protocol type name. Please use one of the following: "
        "string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false");
  }
  if (type == "array") {
    reply.array(3);
  } else if (type == "set") {
    reply.set(3);
  } else {
    reply.map(3);
  }
  for (std::int64_t item = 0; item < 3; ++item) {
    reply.integer(item);
    if (type == "map") reply.boolean(item == 1);
  }
}

}  // namespace

void add_debug_command(CommandTable& table, DebugActions& actions, ActiveExpiry& expiry) {
  using enum CommandFlag;
  const DebugActions& all = actions;
  actions.add({
      {.name = "help", .run = with(all, list_actions), .summary = "Lists the subcommands."},
      {.name = "sleep",
       .run = sleep,
       .minimum = 1,
       .syntax = "seconds",
       .summary = "Stops the whole server, for a day at most."},
      {.name = "set-active-expire",
       .run = with(expiry, set_active_expire),
       .minimum = 1,
       .syntax = "<0 | 1>",
       .summary = "Sets whether expired keys go without being asked for."},
      {.name = "error",
       .run = [](Call& call) { call.reply.error(call.args.next()); },
       .minimum = 1,
       .syntax = "text",
       .summary = "Answers with this error."},
      {.name = "log",
       .run = write_to_log,
       .minimum = 1,
       .syntax = "text",
       .summary = "Writes a line to the log."},
      {.name = "protocol",
       .run = protocol_sample,
       .minimum = 1,
       .syntax = "type",
       .summary = "Answers with a sample of a RESP3 type."},
  });
  table.add(Group::server, AclCategory::none,
            {{.name = "debug",
              .run = with(all, debug),
              .arity = -2,
              .flags = admin | noscript | loading | stale,
              .syntax = "subcommand [arg [arg ...]]",
              .summary = "Runs debugging subcommands, if enable-debug-command allows them."}});
}

}  // namespace aerie

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "server/acl/access.h"
#include "server/acl/categories.h"
#include "server/acl/rule_error.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/config/config_error.h"
#include "server/process/log.h"

namespace aerie {
namespace {

std::optional<std::string_view> optional_argument(Call& call) {
  if (call.args.remaining() > 1) fail_subcommand(call);
  return call.args.done() ? std::nullopt : std::optional(call.args.next());
}

void setuser(Call& call, Access& access) {
  const std::string_view name = call.args.next();
  const Arguments rules = call.args.rest();
  try {
    access.set_user(name, std::vector<std::string>(rules.begin(), rules.end()));
  } catch (const RuleError& error) {
    fail(std::string("ERR ") + error.what());
  }
  call.reply.ok();
}

void deluser(Call& call, Access& access) {
  const Arguments names = call.args.rest();
  if (std::ranges::count(names, Access::default_user) > 0) fail("ERR The 'default' user cannot be removed");
  std::int64_t removed = 0;
  for (const std::string_view name : names) removed += access.remove_user(name);
  call.reply.integer(removed);
}

std::size_t field_count(const Selector& selector) { return selector.database_rule().empty() ? 3 : 4; }

void selector_fields(ReplyWriter& reply, const Selector& selector) {
  reply_field(reply, "commands", joined(selector.command_rules()));
  reply_field(reply, "keys", joined(selector.key_rules()));
  reply_field(reply, "channels", joined(selector.channel_rules()));
  if (const std::string rule = selector.database_rule(); !rule.empty())
    reply_field(reply, "databases", rule.starts_with("db=") ? rule : "");
}

void getuser(Call& call, Access& access) {
  ReplyWriter& reply = call.reply;
  const User* user = access.find_user(call.args.next());
  if (!user) return reply.null();
  reply.map(3 + field_count(user->selectors()[0]));
  reply.bulk("flags");
  const std::vector<std::string> flags = user->flags();
  reply.set(flags.size());
  for (const std::string& flag : flags) reply.bulk(flag);
  reply.bulk("passwords");
  reply.array(user->password_hashes().size());
  for (const std::string& hash : user->password_hashes()) reply.bulk(hash);
  selector_fields(reply, user->selectors()[0]);
  reply.bulk("selectors");
  reply.array(user->selectors().size() - 1);
  for (const Selector& selector : user->selectors().subspan(1)) {
    reply.map(field_count(selector));
    selector_fields(reply, selector);
  }
}

void list(Call& call, Access& access) {
  call.reply.array(access.users().size());
  for (const auto& [name, user] : access.users()) call.reply.bulk(user.line());
}

void users(Call& call, Access& access) {
  call.reply.array(access.users().size());
  for (const auto& [name, user] : access.users()) call.reply.bulk(name);
}

void whoami(Call& call) { call.reply.bulk(call.session.login->user_name); }

void cat(Call& call, const CommandTable& table) {
  const std::optional<std::string_view> name = optional_argument(call);
  std::vector<std::string_view> names;
  if (!name) {
    for (const std::string_view each : category_names) names.push_back(each.substr(1));
  } else if (const std::optional<AclCategory> category = find_category(*name)) {
    for (const Command& command : table.all()) {
      if (has(command.acl, *category)) names.push_back(command.full_name);
    }
  } else {
    fail("ERR Unknown category '" + std::string(excerpt(*name, 128)) + "'");
  }
  call.reply.array(names.size());
  for (const std::string_view each : names) call.reply.bulk(each);
}

void genpass(Call& call) {
  const std::int64_t bits = to_integer(optional_argument(call).value_or("256"));
  if (bits <= 0 || bits > 4096) {
    fail(
        "ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up "
        "to 4096");
  }
  call.reply.bulk(random_hex(static_cast<std::size_t>(bits + 3) / 4));
}

void dryrun(Call& call, const Access& access, const CommandTable& table) {
  const std::string_view name = call.args.next();
  const Arguments words = call.args.rest();
  const User* user = access.find_user(name);
  if (!user) fail("ERR User '" + std::string(excerpt(name)) + "' not found");
  const Command* command = table.find(words);
  if (!command) fail("ERR Command '" + std::string(excerpt(words[0])) + "' not found");
  if (!command->accepts(words.size())) fail(errors::wrong_arity(command->full_name));
  const Request request{call.session, *command, words};
  const std::optional<Denial> denial = user->check(request);
  if (denial) {
    call.reply.bulk(explain(*denial, *user, request, true));
  } else {
    call.reply.ok();
  }
}

void show_entry(ReplyWriter& reply, const DenialLog::Entry& entry, Time now) {
  reply.map(10);
  reply_field(reply, "count", entry.count);
  reply_field(reply, "reason", DenialLog::name_of(entry.subject.reason));
  reply_field(reply, "context", entry.subject.context);
  reply_field(reply, "object", entry.subject.object);
  reply_field(reply, "username", entry.subject.username);
  reply.bulk("age-seconds");
  reply.real(std::chrono::duration<double>(now - entry.updated).count());
  reply_field(reply, "client-info", entry.client);
  reply_field(reply, "entry-id", entry.id);
  reply_field(reply, "timestamp-created", entry.created.time_since_epoch().count());
  reply_field(reply, "timestamp-last-updated", entry.updated.time_since_epoch().count());
}

void show_log(Call& call, Access& access) {
  const std::string_view argument = optional_argument(call).value_or("10");
  if (is_keyword(argument, "RESET")) {
    access.denials.clear();
    return call.reply.ok();
  }
  const auto& entries = access.denials.entries();
  const auto count =
      static_cast<std::size_t>(std::clamp<std::int64_t>(to_integer(argument), 0, std::ssize(entries)));
  call.reply.array(count);
  for (std::size_t index = 0; index < count; ++index) show_entry(call.reply, entries[index], call.now());
}

void require_acl_file(const Call& call) {
  if (!call.settings().aclfile.empty()) return;
  fail(
      "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the "
      "ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file "
      "set) in order to store users in the Redis configuration.");
}

void load(Call& call, Access& access) {
  require_acl_file(call);
  try {
    access.load_file();
  } catch (const ConfigError& error) {
    fail(std::string("ERR ") + error.what() +
         ". WARNING: ACL errors detected, no change to the previously active ACL rules was performed");
  }
  call.reply.ok();
}

void save(Call& call, Access& access) {
  require_acl_file(call);
  try {
    access.save_file();
  } catch (const ConfigError& error) {
    log::warning("ACL SAVE failed: {}", error.what());
    fail(std::string("ERR There was an error trying to save the ACLs: ") + error.what());
  }
  call.reply.ok();
}

}  // namespace

void add_acl_commands(CommandTable& table, Access& access) {
  using enum CommandFlag;
  constexpr CommandFlag for_anyone = noscript | loading | stale;
  constexpr CommandFlag for_admins = for_anyone | admin;
  table.add(Group::server, AclCategory::none,
            {{.name = "acl",
              .arity = -2,
              .summary = "Manages users and their permissions.",
              .subcommands = {
                  {.name = "cat",
                   .run = with(std::as_const(table), cat),
                   .arity = -2,
                   .flags = for_anyone,
                   .syntax = "[category]",
                   .summary = "Lists the categories, or the commands in one."},
                  {.name = "deluser",
                   .run = with(access, deluser),
                   .arity = -3,
                   .flags = for_admins,
                   .syntax = "username [username ...]",
                   .summary = "Removes users and closes their connections.",
                   .tips = on_all_nodes},
                  {.name = "dryrun",
                   .run = [&](Call& call) { dryrun(call, access, table); },
                   .arity = -4,
                   .flags = for_admins,
                   .syntax = "username command [arg [arg ...]]",
                   .summary = "Checks whether a user may run a command, without running it."},
                  {.name = "genpass",
                   .run = genpass,
                   .arity = -2,
                   .flags = for_anyone,
                   .syntax = "[bits]",
                   .summary = "Returns a random password, of 256 bits by default."},
                  {.name = "getuser",
                   .run = with(access, getuser),
                   .arity = 3,
                   .flags = for_admins,
                   .syntax = "username",
                   .summary = "Returns a user's flags, password hashes and permissions."},
                  {.name = "list",
                   .run = with(access, list),
                   .arity = 2,
                   .flags = for_admins,
                   .summary = "Returns every user as a line of rules."},
                  {.name = "load",
                   .run = with(access, load),
                   .arity = 2,
                   .flags = for_admins,
                   .summary = "Replaces all users with those of the ACL file."},
                  {.name = "log",
                   .run = with(access, show_log),
                   .arity = -2,
                   .flags = for_admins,
                   .syntax = "[count | RESET]",
                   .summary = "Returns or clears the log of denials."},
                  {.name = "save",
                   .run = with(access, save),
                   .arity = 2,
                   .flags = for_admins,
                   .summary = "Writes all users to the ACL file.",
                   .tips = on_all_nodes},
                  {.name = "setuser",
                   .run = with(access, setuser),
                   .arity = -3,
                   .flags = for_admins,
                   .syntax = "username [rule [rule ...]]",
                   .summary = "Creates a user or changes its rules.",
                   .tips = on_all_nodes},
                  {.name = "users",
                   .run = with(access, users),
                   .arity = 2,
                   .flags = for_admins,
                   .summary = "Lists the users' names."},
                  {.name = "whoami",
                   .run = whoami,
                   .arity = 2,
                   .flags = for_anyone,
                   .summary = "Returns the name of the connection's user."},
                  help_row(),
              }}});
}

}  // namespace aerie

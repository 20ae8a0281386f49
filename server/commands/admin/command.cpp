#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/glob.h"
#include "server/acl/categories.h"
#include "server/commands/admin/command_replies.h"
#include "server/commands/common/handler.h"
#include "server/config/built_in_modules.h"

namespace aerie {
namespace {

// As "get" or "config|get", by the name that clients use.
const Command* find_named(const CommandTable& table, std::string_view name) {
  const std::size_t bar = name.find('|');
  const Command* command = table.find(name.substr(0, bar));
  if (!command || bar == std::string_view::npos) return command;
  const auto child = std::ranges::find_if(
      command->children, [&](const Command* one) { return is_keyword(name.substr(bar + 1), one->name); });
  return child == command->children.end() ? nullptr : *child;
}

// All, if the request names none. Null for a name that is unknown.
std::vector<const Command*> asked_for(Call& call, const CommandTable& table) {
  std::vector<const Command*> commands;
  if (call.args.done()) {
    for (const auto& [name, command] : table.by_name()) commands.push_back(command);
  }
  for (const std::string_view name : call.args.rest()) commands.push_back(find_named(table, name));
  return commands;
}

void info(Call& call, const CommandTable& table) {
  const std::vector<const Command*> commands = asked_for(call, table);
  call.reply.array(commands.size());
  for (const Command* command : commands) {
    if (call.reply.abandoned()) return;
    if (command) {
      write_command_info(call.reply, *command);
    } else {
      call.reply.null();
    }
  }
}

void docs(Call& call, const CommandTable& table) {
  std::vector<const Command*> commands = asked_for(call, table);
  std::erase(commands, nullptr);
  call.reply.map(commands.size());
  for (const Command* command : commands) {
    if (call.reply.abandoned()) return;
    call.reply.bulk(command->full_name);
    write_command_docs(call.reply, *command);
  }
}

void count(Call& call, const CommandTable& table) { call.reply.integer(std::ssize(table.by_name())); }

std::function<bool(const Command&)> list_filter(ArgumentReader& args) {
  if (args.done()) return [](const Command&) { return true; };
  if (args.remaining() != 3 || !args.accept("FILTERBY")) fail(errors::syntax);
  if (args.accept("MODULE"))
    return [name = args.next()](const Command& command) {
      return command.group == Group::module && module_of(command.name) == name;
    };
  if (args.accept("ACLCAT"))
    return [category = find_category(args.next()).value_or(AclCategory::none)](const Command& command) {
      return has(command.acl, category);
    };
  if (!args.accept("PATTERN")) fail(errors::syntax);
  return [pattern = args.next()](const Command& command) {
    return glob_match(pattern, command.full_name, Case::insensitive);
  };
}

void list(Call& call, const CommandTable& table) {
  const auto passes = list_filter(call.args);
  std::vector<const Command*> commands;
  for (const auto& [name, command] : table.by_name()) {
    commands.push_back(command);
    commands.insert(commands.end(), command->children.begin(), command->children.end());
  }
  std::erase_if(commands, [&](const Command* command) { return !passes(*command); });
  call.reply.array(commands.size());
  for (const Command* command : commands) call.reply.bulk(command->full_name);
}

std::vector<KeyPosition> keys_of(const CommandTable& table, Arguments request) {
  const Command* command = table.find(request);
  if (!command) fail("ERR Invalid command specified");
  if (std::ranges::all_of(command->keys, [](const KeySpec& spec) { return has(spec.use, KeyUse::not_key); }))
    fail("ERR The command has no key arguments");
  if (!command->accepts(request.size())) fail("ERR Invalid number of arguments specified for command");
  std::vector<KeyPosition> keys = command->keys_in(request);
  if (keys.empty() && !command->is(CommandFlag::no_mandatory_keys))
    fail("ERR Invalid arguments specified for command");
  return keys;
}

template <bool WithUses>
void getkeys(Call& call, const CommandTable& table) {
  const Arguments request = call.args.rest();
  const std::vector<KeyPosition> keys = keys_of(table, request);
  call.reply.array(keys.size());
  for (const auto& [index, use] : keys) {
    if (WithUses) call.reply.array(2);
    call.reply.bulk(request[index]);
    if (WithUses) write_key_use(call.reply, use);
  }
}

}  // namespace

void add_command_commands(CommandTable& table) {
  using enum CommandFlag;
  constexpr CommandFlag flags = loading | stale;
  constexpr std::string_view unordered = "nondeterministic_output_order";
  constexpr std::string_view names = "[command-name [command-name ...]]";
  constexpr std::string_view request = "command [arg [arg ...]]";
  const CommandTable& all = table;
  table.add(Group::server, AclCategory::connection,
            {{.name = "command",
              .run = with(all, info),
              .arity = -1,
              .flags = flags,
              .summary = "Describes the commands.",
              .tips = unordered,
              .subcommands = {
                  {.name = "count",
                   .run = with(all, count),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Returns the number of commands."},
                  {.name = "docs",
                   .run = with(all, docs),
                   .arity = -2,
                   .flags = flags,
                   .syntax = names,
                   .summary = "Returns commands' summaries and arguments.",
                   .tips = unordered},
                  {.name = "info",
                   .run = with(all, info),
                   .arity = -2,
                   .flags = flags,
                   .syntax = names,
                   .summary = "Returns commands' arity, flags and key positions.",
                   .tips = unordered},
                  {.name = "list",
                   .run = with(all, list),
                   .arity = -2,
                   .flags = flags,
                   .syntax = "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]",
                   .summary = "Returns commands' names.",
                   .tips = unordered},
                  {.name = "getkeys",
                   .run = with(all, getkeys<false>),
                   .arity = -3,
                   .flags = flags,
                   .syntax = request,
                   .summary = "Returns the keys of a request."},
                  {.name = "getkeysandflags",
                   .run = with(all, getkeys<true>),
                   .arity = -3,
                   .flags = flags,
                   .syntax = request,
                   .summary = "Returns the keys of a request, and what it does with each."},
                  help_row(),
              }}});
}

}  // namespace aerie

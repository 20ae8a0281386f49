#include "server/acl/command_rules.h"

#include <algorithm>
#include <utility>

#include "server/acl/categories.h"
#include "server/acl/rule_error.h"
#include "server/command/command_table.h"
#include "server/command/missing_commands.h"

namespace aerie {
namespace {

constexpr const char* unknown_name = "Unknown command or category name in ACL";

}  // namespace

bool has_separator(std::string_view text) {
  using namespace std::string_view_literals;
  return text.find_first_of(" \t\n\v\f\r\0"sv) != std::string_view::npos;
}

void CommandRules::apply(std::string_view rule, const CommandTable& table) {
  std::string text = lowercase(rule);
  const bool allow = text[0] == '+';
  const std::string_view name = std::string_view(text).substr(1);
  if (name == "@all") {
    *this = {};
    if (allow) allowed_.set();
    rules_ = {text};
    return;
  }
  if (name.starts_with('@')) {
    apply_to_category(name.substr(1), allow, table);
  } else {
    apply_to_command(name, allow, table);
  }
  record(std::move(text));
}

void CommandRules::apply_to_category(std::string_view name, bool allow, const CommandTable& table) {
  const std::optional<AclCategory> category = find_category(name);
  if (!category && is_category_of_redis_alone(name)) return;
  if (!category) throw RuleError(unknown_name);
  for (const Command& command : table.all()) {
    if (has(command.acl, *category)) set(command, allow);
  }
}

void CommandRules::apply_to_command(std::string_view name, bool allow, const CommandTable& table) {
  if (const Command* command = table.find_by_full_name(name)) return set(*command, allow);
  // The rule is kept, and has nothing to act on.
  if (is_of_redis_alone(name.substr(0, name.find('|'))) && !has_separator(name)) return;
  if (is_of_valkey_alone(name)) return;
  const std::size_t bar = name.rfind('|');
  if (!allow || bar == std::string_view::npos) throw RuleError(unknown_name);
  allow_first_argument(name.substr(0, bar), name.substr(bar + 1), table);
}

void CommandRules::allow_first_argument(std::string_view name, std::string_view argument,
                                        const CommandTable& table) {
  const Command* command = table.find_by_full_name(name);
  if (!command) throw RuleError(unknown_name);
  if (command->parent) throw RuleError("Allowing first-arg of a subcommand is not supported");
  if (argument.empty() || has_separator(argument)) throw RuleError::syntax();
  if (!command->children.empty()) throw RuleError(unknown_name);
  const auto [first, last] = first_arguments_.equal_range(command->id);
  if (std::none_of(first, last, [&](const auto& known) { return known.second == argument; })) {
    first_arguments_.emplace(command->id, argument);
  }
}

void CommandRules::set(const Command& command, bool allow) {
  allowed_.set(command.id, allow);
  first_arguments_.erase(command.id);
  for (const Command* child : command.children) allowed_.set(child->id, allow);
}

// A rule replaces earlier ones for the same name and for its subcommands.
void CommandRules::record(std::string rule) {
  const std::string_view name = std::string_view(rule).substr(1);
  std::erase_if(rules_, [name](std::string_view earlier) {
    earlier.remove_prefix(1);
    return earlier.starts_with(name) && (earlier.size() == name.size() || earlier[name.size()] == '|');
  });
  rules_.push_back(std::move(rule));
}

bool CommandRules::allows(const Request& request) const {
  if (allowed_.test(request.command.id) || request.command.is(CommandFlag::no_auth)) return true;
  const auto [first, last] = first_arguments_.equal_range(request.command.id);
  return request.arguments.size() > 1 && std::any_of(first, last, [&](const auto& allowed) {
           return is_keyword(request.arguments[1], allowed.second);
         });
}

}  // namespace aerie

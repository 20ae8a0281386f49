#pragma once

#include <bitset>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/gates.h"

namespace aerie {

class CommandTable;

// The commands that `+` and `-` rules leave allowed. At first there are none.
class CommandRules {
 public:
  // `rule` starts with its sign. Commands go by their own names, whatever rename-command has made of them.
  // Throws a RuleError.
  void apply(std::string_view rule, const CommandTable& table);

  bool allows(const Request& request) const;
  // Whatever its arguments are.
  bool allows(const Command& command) const { return allowed_.test(command.id); }
  bool allows_all() const { return allowed_.all(); }
  // Rules that lead to the same result: "+@all" or "-@all", then those that no later one has replaced.
  const std::vector<std::string>& rules() const { return rules_; }

 private:
  void apply_to_category(std::string_view name, bool allow, const CommandTable& table);
  void apply_to_command(std::string_view name, bool allow, const CommandTable& table);
  void allow_first_argument(std::string_view name, std::string_view argument, const CommandTable& table);
  void set(const Command& command, bool allow);
  void record(std::string rule);

  // Both by command id. The second is for rules such as "+select|0".
  std::bitset<max_commands> allowed_;
  std::multimap<std::size_t, std::string> first_arguments_;
  std::vector<std::string> rules_{"-@all"};
};

// Whether the text has a space, a line break or a zero byte, which a line of rules could not hold.
bool has_separator(std::string_view text);

}  // namespace aerie

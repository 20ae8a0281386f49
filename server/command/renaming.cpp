#include "server/command/renaming.h"

#include <string>

#include "protocol/words.h"
#include "server/command/command_table.h"
#include "server/command/missing_commands.h"
#include "server/config/config_error.h"

namespace aerie {

void rename_commands(CommandTable& table, std::span<const CommandRename> renames) {
  for (const auto& [from, to, origin] : renames) {
    // What Aerie lacks is out of reach already.
    if (!table.find(from) && is_of_redis_alone(lowercase(from))) continue;
    if (table.rename(from, to)) continue;
    throw ConfigError(
        origin + ": rename-command " + protocol::quote_if_needed(from) + ": " +
        (table.find(from) ? "Target command name already exists" : "No such command in rename-command"));
  }
}

const Command* find_despite_renaming(const CommandTable& table, Arguments arguments) {
  if (const Command* command = table.find(arguments)) return command;
  const Command* command = table.find_by_full_name(arguments[0]);
  if (!command || command->parent) return nullptr;
  if (command->children.empty() || arguments.size() == 1) return command;
  return table.find_by_full_name(command->full_name + '|' + std::string(arguments[1]));
}

}  // namespace aerie

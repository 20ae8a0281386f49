#pragma once

#include <span>

#include "server/command/arguments.h"
#include "server/config/settings.h"

namespace aerie {

struct Command;
class CommandTable;

// Carries out the `rename-command` lines. Throws a ConfigError, which does not show the new name.
void rename_commands(CommandTable& table, std::span<const CommandRename> renames);

// As CommandTable::find(), but also by a name that has been taken from clients. The server itself writes such
// names to the AOF and to replicas, as DEL for an expired key.
const Command* find_despite_renaming(const CommandTable& table, Arguments arguments);

}  // namespace aerie

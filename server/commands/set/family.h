#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_set_commands(CommandTable& table);
void add_set_algebra_commands(CommandTable& table);

}  // namespace aerie

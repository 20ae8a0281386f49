#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_list_commands(CommandTable& table);
void add_list_end_commands(CommandTable& table);
void add_blocking_list_commands(CommandTable& table);

}  // namespace aerie

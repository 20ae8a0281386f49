#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_vset_write_commands(CommandTable& table);
void add_vset_read_commands(CommandTable& table);
void add_vset_search_commands(CommandTable& table);

}  // namespace aerie

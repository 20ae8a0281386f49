#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_sorted_set_commands(CommandTable& table);
void add_sorted_set_range_commands(CommandTable& table);
void add_sorted_set_pop_commands(CommandTable& table);
void add_sorted_set_algebra_commands(CommandTable& table);

}  // namespace aerie

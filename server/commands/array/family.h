#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_array_element_commands(CommandTable& table);
void add_array_cursor_commands(CommandTable& table);
void add_array_range_commands(CommandTable& table);
void add_array_aggregate_command(CommandTable& table);
void add_array_grep_command(CommandTable& table);
void add_array_info_commands(CommandTable& table);

}  // namespace aerie

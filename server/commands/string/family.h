#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_string_commands(CommandTable& table);
void add_counter_commands(CommandTable& table);
void add_lcs_command(CommandTable& table);
void add_bitmap_commands(CommandTable& table);
void add_bitfield_commands(CommandTable& table);
void add_hyperloglog_commands(CommandTable& table);

}  // namespace aerie

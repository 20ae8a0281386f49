#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_json_read_commands(CommandTable& table);
void add_json_inspection_commands(CommandTable& table);
void add_json_write_commands(CommandTable& table);
void add_json_scalar_commands(CommandTable& table);
void add_json_array_commands(CommandTable& table);

}  // namespace aerie

#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_hash_commands(CommandTable& table);
void add_hash_expiry_commands(CommandTable& table);

}  // namespace aerie

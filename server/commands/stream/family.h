#pragma once

// Each file of this folder adds its own rows to the table.
namespace aerie {

class CommandTable;

void add_stream_adding_commands(CommandTable& table);
void add_stream_deleting_commands(CommandTable& table);
void add_stream_reading_commands(CommandTable& table);
void add_stream_group_commands(CommandTable& table);
void add_stream_pending_commands(CommandTable& table);
void add_stream_info_commands(CommandTable& table);

}  // namespace aerie

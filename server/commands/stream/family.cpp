#include "server/commands/stream/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_stream_family(CommandTable& table) {
  add_stream_adding_commands(table);
  add_stream_deleting_commands(table);
  add_stream_reading_commands(table);
  add_stream_group_commands(table);
  add_stream_pending_commands(table);
  add_stream_info_commands(table);
}

}  // namespace aerie

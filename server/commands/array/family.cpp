#include "server/commands/array/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_array_family(CommandTable& table) {
  add_array_element_commands(table);
  add_array_cursor_commands(table);
  add_array_range_commands(table);
  add_array_aggregate_command(table);
  add_array_grep_command(table);
  add_array_info_commands(table);
}

}  // namespace aerie

#include "server/commands/string/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_string_family(CommandTable& table) {
  add_string_commands(table);
  add_counter_commands(table);
  add_lcs_command(table);
  add_bitmap_commands(table);
  add_bitfield_commands(table);
  add_hyperloglog_commands(table);
}

}  // namespace aerie

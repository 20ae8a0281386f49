#include "server/commands/json/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_json_family(CommandTable& table) {
  add_json_read_commands(table);
  add_json_inspection_commands(table);
  add_json_write_commands(table);
  add_json_scalar_commands(table);
  add_json_array_commands(table);
}

}  // namespace aerie

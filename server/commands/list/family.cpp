#include "server/commands/list/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_list_family(CommandTable& table) {
  add_list_commands(table);
  add_list_end_commands(table);
  add_blocking_list_commands(table);
}

}  // namespace aerie

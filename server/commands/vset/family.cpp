#include "server/commands/vset/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_vset_family(CommandTable& table) {
  add_vset_write_commands(table);
  add_vset_read_commands(table);
  add_vset_search_commands(table);
}

}  // namespace aerie

#include "server/commands/set/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_set_family(CommandTable& table) {
  add_set_commands(table);
  add_set_algebra_commands(table);
}

}  // namespace aerie

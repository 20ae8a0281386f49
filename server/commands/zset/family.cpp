#include "server/commands/zset/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_zset_family(CommandTable& table) {
  add_sorted_set_commands(table);
  add_sorted_set_range_commands(table);
  add_sorted_set_pop_commands(table);
  add_sorted_set_algebra_commands(table);
}

}  // namespace aerie

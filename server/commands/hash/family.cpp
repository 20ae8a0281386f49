#include "server/commands/hash/family.h"

#include "server/commands/families.h"

namespace aerie {

void add_hash_family(CommandTable& table) {
  add_hash_commands(table);
  add_hash_expiry_commands(table);
}

}  // namespace aerie

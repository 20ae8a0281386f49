#pragma once

#include <cstddef>
#include <string_view>

#include "server/command/command.h"

namespace aerie {

// Calls visit(key, is_key) for each word of a request that has a slot: keys, and shard channels.
template <class Visit>
void for_each_key(const Command& command, Arguments arguments, Visit visit) {
  if (command.has_one_key)
    return visit(arguments[static_cast<std::size_t>(command.first_key)],
                 !has(command.keys.front().use, KeyUse::not_key));
  for (const KeyPosition& key : command.keys_in(arguments))
    visit(arguments[key.index], !has(key.use, KeyUse::not_key));
}

}  // namespace aerie

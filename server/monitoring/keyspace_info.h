#pragma once

#include "server/data/dataset.h"
#include "server/info/info.h"

namespace aerie {

// INFO's sections `keyspace` and `keysizes`.
void add_keyspace_info(Info& info, const Dataset& dataset);

}  // namespace aerie

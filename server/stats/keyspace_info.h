#pragma once

#include "server/engine/dataset.h"
#include "server/stats/info.h"

namespace aerie {

// INFO's sections `keyspace` and `keysizes`.
void add_keyspace_info(Info& info, const Dataset& dataset);

}  // namespace aerie

#pragma once

#include <cstdint>

#include "base/flags.h"

namespace aerie {

// The reasons why a command may not run now. engine/gates.h asks them.
enum class Gate : std::uint32_t {
  none = 0,
  authentication = 1 << 0,
  not_in_transaction = 1 << 1,
  acl = 1 << 2,
  memory = 1 << 3,
  disk_error = 1 << 4,
  too_few_replicas = 1 << 5,
  read_only_replica = 1 << 6,
  subscribed = 1 << 7,
  primary_down = 1 << 8,
  loading = 1 << 9,
  busy_script = 1 << 10,
  from_replica = 1 << 11,
  pause = 1 << 12,
  slow_snapshot = 1 << 13,  // Too many old versions wait for the disk.
  transaction = 1 << 14,    // Takes the command into MULTI's queue.
  read_only_script = 1 << 15,
  redirect = 1 << 16,  // CLIENT CAPA REDIRECT: a replica sends the client to its primary.
  cluster = 1 << 17,   // The keys must be of one slot, and this node must serve it.
};
void is_bit_set(Gate);

}  // namespace aerie

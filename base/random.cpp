#include "base/random.h"

#include <cstdlib>

namespace aerie::store {

std::uint64_t random_seed() {
  // One system call serves many small tables.
  static std::uint64_t pool[32];
  static unsigned left = 0;
  if (left == 0) {
    arc4random_buf(pool, sizeof pool);
    left = sizeof pool / sizeof *pool;
  }
  return pool[--left];
}

}  // namespace aerie::store

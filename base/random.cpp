#include "base/random.h"

#include <cstdlib>
#include <vector>

#include "base/hex.h"

namespace aerie {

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

std::string random_hex(std::size_t length) {
  std::vector<unsigned char> bytes((length + 1) / 2);
  arc4random_buf(bytes.data(), bytes.size());
  return to_hex(bytes).substr(0, length);
}

}  // namespace aerie

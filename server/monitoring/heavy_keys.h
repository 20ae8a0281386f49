#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "server/monitoring/key_filter.h"

namespace aerie {

// Finds the keys with the greatest sums in a stream, in bounded memory. A key that finds no free slot wears
// down the lightest of its neighbours, and takes that slot once nothing is left. So a sum is never too high,
// and is exact while there are few keys.
class HeavyKeys {
 public:
  // Longer keys are left out.
  static constexpr std::size_t max_key_length = 1024;

  struct Key {
    std::string name;
    // As in Redis, keys of one name count together. This is where it was last used.
    int db = 0;
    std::uint64_t sum = 0;
  };

  HeavyKeys() : tags_(slots), keys_(slots) {}

  void add(int db, std::string_view name, std::uint64_t amount);
  // Heaviest first.
  std::vector<const Key*> heaviest(std::size_t count, const KeyFilter& is_shown) const;

 private:
  static constexpr std::size_t slots = 2048;
  static constexpr std::size_t ways = 8;

  std::uint64_t seed_ = random_seed();
  // Of the names' hashes; 0 for a free slot.
  std::vector<std::uint32_t> tags_;
  std::vector<Key> keys_;
};

}  // namespace aerie

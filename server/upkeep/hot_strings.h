#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.h"
#include "store/keyspace/entry.h"
#include "store/table/directory.h"

namespace aerie {

// A small guess at the keys that are used again and again, whatever `maxmemory-policy` keeps of their use.
// Each place follows the one that comes most often.
class HotStrings {
 public:
  // It must have been cleared once before anything else.
  void clear() { places_.assign(std::size_t{1} << place_bits, {}); }

  // True when this use makes it hot.
  bool note_use(const store::Entry& entry) {
    const std::uint64_t hash = hash_of(entry);
    Place& place = places_[hash >> (64 - place_bits)];
    if (place.lead == 0) place.tag = tag_of(hash);
    if (place.tag != tag_of(hash)) {
      --place.lead;
    } else if (place.lead < max_lead) {
      return ++place.lead == hot_lead;
    }
    return false;
  }
  bool contains(const store::Entry& entry) const {
    const std::uint64_t hash = hash_of(entry);
    const Place place = places_[hash >> (64 - place_bits)];
    return place.tag == tag_of(hash) && place.lead >= hot_lead;
  }

 private:
  static constexpr unsigned place_bits = 14;
  static constexpr std::uint8_t hot_lead = 4;
  static constexpr std::uint8_t max_lead = 16;

  struct Place {
    std::uint8_t tag = 0;
    std::uint8_t lead = 0;
  };

  std::uint64_t hash_of(const store::Entry& entry) const { return store::hash_bytes(entry.key(), seed_); }
  static std::uint8_t tag_of(std::uint64_t hash) { return static_cast<std::uint8_t>(hash >> 40); }

  std::vector<Place> places_;
  std::uint64_t seed_ = random_seed();
};

}  // namespace aerie

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace aerie {

struct KeySums {
  void operator+=(const KeySums& other) {
    keys += other.keys;
    bytes += other.bytes;
    squared_bytes += other.squared_bytes;
    without_expiry += other.without_expiry;
  }

  double keys = 0;
  double bytes = 0;
  double squared_bytes = 0;
  double without_expiry = 0;
};

// Sums by prefix, in bounded memory. A name such as `alice` in `user:alice:cart` looks like any other word.
// It shows only in that its prefixes are many and light. So a prefix that is crowded out, or that is too
// light in the end, has its rarest word folded and joins the coarser prefix.
class PrefixTallies {
 public:
  struct Tally {
    std::string prefix;
    // The big keys are all counted, and the others sampled.
    KeySums counted;
    KeySums sampled;
    // The pass of fold_some() that has made it, if any.
    int pass = 0;
  };

  PrefixTallies() : tags_(slots), tallies_(slots), word_counts_(4 * slots) {}

  void add(std::string_view prefix, const KeySums& counted, const KeySums& sampled);
  // What a sampled key stands for, which decides who is crowded out.
  void set_sample_weight(double weight) { sample_weight_ = weight; }
  double bytes_of(const Tally& tally) const {
    return tally.counted.bytes + tally.sampled.bytes * sample_weight_;
  }

  // A step of that last folding, for keys of this many bytes in all. False once it is done.
  bool fold_some(double total_bytes);

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (tags_[slot] != 0) visit(tallies_[slot]);
    }
  }

 private:
  static constexpr std::size_t slots = 4096;
  // A prefix can be in any of this many neighbouring slots.
  static constexpr std::size_t ways = 16;

  void add(std::string_view prefix, const KeySums& counted, const KeySums& sampled, bool is_coarser);
  void add_to_coarser(const Tally& tally);
  std::uint32_t& count_of(std::string_view word);

  std::uint64_t seed_ = random_seed();
  // Of the prefixes' hashes; 0 for a free slot.
  std::vector<std::uint32_t> tags_;
  std::vector<Tally> tallies_;
  // About how many prefixes have had each word.
  std::vector<std::uint32_t> word_counts_;
  double sample_weight_ = 1;
  std::size_t prefixes_seen_ = 0;
  int pass_ = 0;
  std::size_t next_to_fold_ = slots;
  bool has_folded_in_pass_ = true;
};

}  // namespace aerie

#include "server/monitoring/prefix_tallies.h"

#include <limits>
#include <optional>
#include <utility>

#include "server/monitoring/key_prefix.h"
#include "store/table/directory.h"

namespace aerie {
namespace {

template <class Visit>
void for_each_word(std::string_view prefix, Visit visit) {
  for (std::string_view word = next_word(prefix, 0); !word.empty();
       word = next_word(prefix, static_cast<std::size_t>(word.end() - prefix.begin())))
    visit(word);
}

}  // namespace

std::uint32_t& PrefixTallies::count_of(std::string_view word) {
  return word_counts_[store::hash_bytes(word, seed_) % word_counts_.size()];
}

void PrefixTallies::add(std::string_view prefix, const KeySums& counted, const KeySums& sampled) {
  add(prefix, counted, sampled, false);
}

void PrefixTallies::add(std::string_view prefix, const KeySums& counted, const KeySums& sampled,
                        bool has_folded_word) {
  const std::uint64_t hash = store::hash_bytes(prefix, seed_);
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  const std::size_t first = hash % (slots / ways) * ways;
  for (std::size_t slot = first; slot < first + ways; ++slot) {
    if (tags_[slot] != tag || tallies_[slot].prefix != prefix) continue;
    tallies_[slot].counted += counted;
    tallies_[slot].sampled += sampled;
    return;
  }
  if (!has_folded_word) for_each_word(prefix, [&](std::string_view word) { ++count_of(word); });

  // The prefix that all others end in has no coarser one.
  const auto weight_at = [&](std::size_t slot) {
    if (tags_[slot] == 0) return 0.0;
    return tallies_[slot].prefix == "*" ? std::numeric_limits<double>::max() : bytes_of(tallies_[slot]);
  };
  std::size_t lightest = first;
  for (std::size_t slot = first + 1; slot < first + ways; ++slot) {
    if (weight_at(slot) < weight_at(lightest)) lightest = slot;
  }
  const Tally former =
      std::exchange(tallies_[lightest], {std::string(prefix), counted, sampled, has_folded_word});
  if (std::exchange(tags_[lightest], tag) != 0) add_to_coarser(former);
}

// Each time a word goes, so this and add() cannot call each other for ever.
void PrefixTallies::add_to_coarser(const Tally& tally) {
  std::optional<std::string_view> rarest;
  for_each_word(tally.prefix, [&](std::string_view word) {
    if (!rarest || count_of(word) <= count_of(*rarest)) rarest = word;
  });
  add(rarest ? with_word_folded(tally.prefix, *rarest) : "*", tally.counted, tally.sampled, true);
}

bool PrefixTallies::fold_some_lone_keys(double bytes) {
  constexpr int folds_per_step = 128;
  for (int folds = 0; folds < folds_per_step && slots_left_to_fold_ > 0; --slots_left_to_fold_) {
    const std::size_t slot = std::exchange(next_to_fold_, (next_to_fold_ + 1) % slots);
    if (tags_[slot] == 0) continue;
    Tally& tally = tallies_[slot];
    // One that had a number folded is of a kind that may have more keys.
    const bool names_a_kind =
        tally.prefix == "*" || (!tally.has_folded_word && tally.prefix.find('*') != std::string::npos);
    if (names_a_kind || tally.counted.keys + tally.sampled.keys > 1 || bytes_of(tally) >= bytes) continue;
    tags_[slot] = 0;
    add_to_coarser(std::exchange(tally, {}));
    ++folds;
    slots_left_to_fold_ = slots + 1;
  }
  return slots_left_to_fold_ > 0;
}

}  // namespace aerie

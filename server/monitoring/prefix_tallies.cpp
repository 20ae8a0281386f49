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
                        bool is_coarser) {
  const std::uint64_t hash = store::hash_bytes(prefix, seed_);
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  const std::size_t first = hash % (slots / ways) * ways;
  for (std::size_t slot = first; slot < first + ways; ++slot) {
    if (tags_[slot] != tag || tallies_[slot].prefix != prefix) continue;
    tallies_[slot].counted += counted;
    tallies_[slot].sampled += sampled;
    return;
  }
  if (!is_coarser) {
    ++prefixes_seen_;
    for_each_word(prefix, [&](std::string_view word) { ++count_of(word); });
  }

  // The prefix that all others end in has no coarser one.
  const auto weight_at = [&](std::size_t slot) {
    if (tags_[slot] == 0) return 0.0;
    return tallies_[slot].prefix == "*" ? std::numeric_limits<double>::max() : bytes_of(tallies_[slot]);
  };
  std::size_t lightest = first;
  for (std::size_t slot = first + 1; slot < first + ways; ++slot) {
    if (weight_at(slot) < weight_at(lightest)) lightest = slot;
  }
  const Tally former = std::exchange(tallies_[lightest], {std::string(prefix), counted, sampled, pass_});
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

bool PrefixTallies::fold_some(double total_bytes) {
  constexpr int folds_per_step = 128;
  constexpr std::size_t many_prefixes = 1000;
  const double least_share_of_a_lone_key = prefixes_seen_ > many_prefixes / 10 ? 0.01 : 0;
  const double least_share = prefixes_seen_ > many_prefixes ? 1.0 / many_prefixes : 0;
  if (next_to_fold_ == slots) {
    if (!std::exchange(has_folded_in_pass_, false)) return false;
    next_to_fold_ = 0;
    ++pass_;
  }
  for (int folds = 0; folds < folds_per_step && next_to_fold_ < slots; ++next_to_fold_) {
    if (tags_[next_to_fold_] == 0) continue;
    Tally& tally = tallies_[next_to_fold_];
    // One that this pass has made may yet grow.
    if (tally.pass == pass_ || tally.prefix == "*") continue;
    const bool is_lone = tally.counted.keys + tally.sampled.keys == 1;
    if (bytes_of(tally) >= total_bytes * (is_lone ? least_share_of_a_lone_key : least_share)) continue;
    tags_[next_to_fold_] = 0;
    add_to_coarser(std::exchange(tally, {}));
    ++folds;
    has_folded_in_pass_ = true;
  }
  return next_to_fold_ < slots || has_folded_in_pass_;
}

}  // namespace aerie

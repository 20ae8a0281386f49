#include "server/monitoring/prefix_survey.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "server/monitoring/key_prefix.h"
#include "server/monitoring/memory_meter.h"

namespace aerie {
namespace {

constexpr store::Cursor all_hashes = store::Directory::cursor_limit;
// Keys, and buckets.
constexpr int visits_per_step = 200;
constexpr std::size_t keys_in_first_round = 100'000;

}  // namespace

PrefixSurvey::PrefixSurvey(const Dataset& dataset, KeyFilter is_counted)
    : dataset_(dataset), is_counted_(std::move(is_counted)), big_keys_(dataset.big_keys()) {
  std::size_t keys = 0;
  for (int db = 0; db < dataset.database_count(); ++db) {
    const store::Database& database = dataset.database(db);
    if (database.size() == 0) continue;
    sources_.push_back({db, &database});
    keys += database.size();
    biggest_unlisted_ = std::max(biggest_unlisted_, database.unlisted_bytes_at_most());
  }
  range_.end = keys <= keys_in_first_round ? all_hashes : all_hashes / keys * keys_in_first_round;
  tallies_.set_sample_weight(1 / sampled_share());
}

double PrefixSurvey::sampled_share() const { return static_cast<double>(range_.end) / all_hashes; }

std::optional<int> PrefixSurvey::locate(const Source& source) const {
  if (&dataset_.database(source.db) == source.database) return source.db;
  for (int db = 0; db < dataset_.database_count(); ++db) {
    if (&dataset_.database(db) == source.database) return db;
  }
  return std::nullopt;
}

bool PrefixSurvey::step() {
  switch (stage_) {
    case Stage::big_keys: count_some_big_keys(); break;
    case Stage::sample: sample_some(); break;
    case Stage::folding: return tallies_.fold_some(bytes());
  }
  return true;
}

void PrefixSurvey::count_some_big_keys() {
  for (int left = visits_per_step; left > 0 && !big_keys_.empty(); --left) {
    const store::ListedKey key = big_keys_.back();
    big_keys_.pop_back();
    const auto source = std::ranges::lower_bound(sources_, key.db, {}, &Source::db);
    const std::optional<int> db =
        source == sources_.end() || source->db != key.db ? std::nullopt : locate(*source);
    if (!db) continue;
    const store::Database& database = dataset_.database(*db);
    const store::Entry* entry = database.find_by_hash(key.hash);
    // Which of the keys at the floor are listed may depend on their hashes, and so would spoil the sample.
    if (!entry || entry->memory() <= database.unlisted_bytes_at_most() || database.hides(entry->key()))
      continue;
    counted_.push_back(key);
    add(*db, *entry, false);
  }
  if (!big_keys_.empty()) return;
  std::ranges::sort(counted_);
  stage_ = Stage::sample;
}

void PrefixSurvey::sample_some() {
  for (int left = visits_per_step; left > 0; ++next_source_) {
    if (next_source_ == sources_.size()) return end_round();
    const Source& source = sources_[next_source_];
    const std::optional<int> db = locate(source);
    if (!db) {
      cursor_ = 0;
      left -= visits_per_step / 8;
      continue;
    }
    const auto visit = [&, number = *db](const store::Entry& entry, std::uint64_t hash) {
      --left;
      const bool may_be_listed = store::BigKeys::may_pass(entry, store::BigKeys::lowest_floor);
      if (!may_be_listed || !std::ranges::binary_search(counted_, store::ListedKey{source.db, hash}))
        add(number, entry, true);
    };
    do {
      cursor_ = source.database->scan_range(cursor_, range_, visit);
    } while (--left > 0 && cursor_ != 0);
    if (cursor_ != 0) return;
  }
}

void PrefixSurvey::end_round() {
  if (range_.end == all_hashes || is_sure()) {
    stage_ = Stage::folding;
    return;
  }
  range_ = {range_.end, std::min(2 * range_.end, all_hashes)};
  tallies_.set_sample_weight(1 / sampled_share());
  next_source_ = 0;
}

void PrefixSurvey::add(int db, const store::Entry& entry, bool is_sampled) {
  if (entry.expired_by(dataset_.now()) || !is_counted_(db, entry.key())) return;
  const auto bytes = static_cast<double>(memory_usage_of(entry));
  KeySums counted{.keys = 1,
                  .bytes = bytes,
                  .squared_bytes = bytes * bytes,
                  .without_expiry = entry.has_expiry() ? 0.0 : 1.0};
  KeySums sampled;
  if (is_sampled) std::swap(counted, sampled);
  total_.counted += counted;
  total_.sampled += sampled;
  fold_key(entry.key(), prefix_);
  tallies_.add(prefix_, counted, sampled);
}

// Each key is in the sample by the same chance, whatever the others do.
double PrefixSurvey::error_of(const Tally& tally) const {
  const double share = sampled_share();
  const auto spread = [&](double sum_of_squares) {
    return 3 * std::sqrt((1 - share) * sum_of_squares) / share;
  };
  return std::max(spread(tally.sampled.keys) / estimate(&KeySums::keys, tally),
                  spread(tally.sampled.squared_bytes) / estimate(&KeySums::bytes, tally));
}

bool PrefixSurvey::is_sure() const {
  // A notable prefix must not be missed for having only a few keys, each as big as an unlisted one can be.
  constexpr double fewest_samples = 30;
  // With a margin, since a report has many figures.
  constexpr double wanted_error = 0.75 * max_error;
  const double notable = notable_share * bytes();
  bool is_sure = notable / static_cast<double>(biggest_unlisted_) * sampled_share() >= fewest_samples;
  tallies_.for_each([&](const Tally& tally) {
    const double error = error_of(tally);
    if (error > wanted_error && estimate(&KeySums::bytes, tally) * (1 + error) >= notable) is_sure = false;
  });
  return is_sure;
}

std::vector<PrefixSurvey::Row> PrefixSurvey::rows(std::size_t count) const {
  std::vector<const Tally*> tallies;
  tallies_.for_each([&](const Tally& tally) { tallies.push_back(&tally); });
  count = std::min(count, tallies.size());
  std::ranges::partial_sort(tallies, tallies.begin() + static_cast<std::ptrdiff_t>(count), std::greater(),
                            [&](const Tally* tally) { return tallies_.bytes_of(*tally); });
  tallies.resize(count);
  std::vector<Row> rows;
  for (const Tally* tally : tallies) {
    const double keys = estimate(&KeySums::keys, *tally);
    rows.push_back({.prefix = tally->prefix,
                    .keys = keys,
                    .bytes = estimate(&KeySums::bytes, *tally),
                    .share_without_expiry = estimate(&KeySums::without_expiry, *tally) / keys,
                    .error = error_of(*tally)});
  }
  return rows;
}

}  // namespace aerie

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/data/dataset.h"
#include "server/monitoring/key_filter.h"
#include "server/monitoring/prefix_tallies.h"

namespace aerie {

// Finds, in steps, how the memory is shared among the keys' prefixes.
//
// A sample would miss a few huge keys, so those on the store's list are all counted. Of the others it takes
// those whose hash is below a bound, which is a fair sample. The bound doubles until the figures are sure
// enough, or all keys have been seen.
class PrefixSurvey {
 public:
  // The figures of each prefix with this share of the memory are within `max_error`.
  static constexpr double notable_share = 0.01;
  static constexpr double max_error = 0.05;

  struct Row {
    std::string prefix;
    double keys = 0;
    double bytes = 0;
    double share_without_expiry = 0;
    // Three standard errors of `keys` or `bytes`, whichever is less sure, as a share of it.
    double error = 0;
  };

  PrefixSurvey(const Dataset& dataset, KeyFilter is_counted);

  // False once it is finished.
  bool step();

  // Most bytes first.
  std::vector<Row> rows(std::size_t count) const;
  double keys() const { return estimate(&KeySums::keys, total_); }
  double bytes() const { return estimate(&KeySums::bytes, total_); }
  double keys_seen() const { return total_.counted.keys + total_.sampled.keys; }

 private:
  enum class Stage : std::uint8_t { big_keys, sample, folding };
  using Tally = PrefixTallies::Tally;

  // Its number at the start, and where it is then. SWAPDB may give it another number.
  struct Source {
    int db;
    const store::Database* database;
  };

  // Its number now. Nothing if it has been flushed.
  std::optional<int> locate(const Source& source) const;
  void count_some_big_keys();
  void sample_some();
  void end_round();
  void add(int db, const store::Entry& entry, bool is_sampled);
  bool is_sure() const;

  double sampled_share() const;
  double estimate(double KeySums::*figure, const Tally& tally) const {
    return tally.counted.*figure + tally.sampled.*figure / sampled_share();
  }
  double error_of(const Tally& tally) const;

  const Dataset& dataset_;
  KeyFilter is_counted_;
  Stage stage_ = Stage::big_keys;
  // Those that are yet to be counted, and those that have been, in order.
  std::vector<store::ListedKey> big_keys_;
  std::vector<store::ListedKey> counted_;
  std::size_t biggest_unlisted_ = 0;
  store::HashRange range_;
  // The databases that had keys, in order.
  std::vector<Source> sources_;
  std::size_t next_source_ = 0;
  store::Cursor cursor_ = 0;
  PrefixTallies tallies_;
  Tally total_;
  std::string prefix_;
};

}  // namespace aerie

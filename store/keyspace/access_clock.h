#pragma once

#include <chrono>
#include <cstdint>

#include "base/random.h"
#include "base/time.h"
#include "store/keyspace/entry.h"

namespace aerie::store {

// Keeps the 24 bits of an entry that eviction goes by, with Redis's meanings:
//
//   recency, modification:  | the second of the last use (24) |
//   frequency:              | the minute of the last decay (16) | logarithmic count of uses (8) |
class AccessClock {
 public:
  enum class Measure : std::uint8_t { recency, modification, frequency };
  struct Tuning {
    Measure measure = Measure::recency;
    int log_factor = 10;
    std::chrono::minutes decay_time{1};  // Zero: counts never decay.
  };

  void tune(const Tuning& tuning) { tuning_ = tuning; }
  Measure measure() const { return tuning_.measure; }
  // Cheap enough for each batch of commands, which is as exact as seconds need.
  void set_time(Time now) {
    seconds_ =
        static_cast<std::uint64_t>(std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count());
  }

  std::uint32_t for_new_entry() const {
    return tuning_.measure == Measure::frequency ? with_frequency(initial_frequency) : with_idle_time({});
  }
  void note_use(Entry& entry) {
    if (tuning_.measure == Measure::recency) [[likely]]
      stamp(entry);
    else if (tuning_.measure == Measure::frequency)
      count_use(entry);
  }
  void note_change(Entry& entry) const {
    if (tuning_.measure == Measure::modification) stamp(entry);
  }

  std::chrono::seconds idle_time(const Entry& entry) const {
    return std::chrono::seconds((seconds_ - entry.access()) & Entry::access_mask);
  }
  std::uint8_t frequency(const Entry& entry) const;
  // Whether it has gone unused for `time`, as far as the measure tells.
  bool is_cold(const Entry& entry, std::chrono::seconds time) const;

  // The bits of an entry that has been idle so long, or has this count.
  std::uint32_t with_idle_time(std::chrono::seconds idle) const {
    return (seconds_ - static_cast<std::uint64_t>(idle.count())) & Entry::access_mask;
  }
  std::uint32_t with_frequency(std::uint8_t count) const { return std::uint32_t{minute()} << 8 | count; }

 private:
  // A new key starts above zero, so that it is not the first to go.
  static constexpr std::uint8_t initial_frequency = 5;

  std::uint16_t minute() const { return static_cast<std::uint16_t>(seconds_ / 60); }
  void stamp(Entry& entry) const { entry.set_access(with_idle_time({})); }
  void count_use(Entry& entry);

  Tuning tuning_;
  std::uint64_t seconds_ = 0;
  Random random_{random_seed()};
};

}  // namespace aerie::store

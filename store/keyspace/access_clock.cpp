#include "store/keyspace/access_clock.h"

#include <algorithm>
#include <limits>

namespace aerie::store {

std::uint8_t AccessClock::frequency(const Entry& entry) const {
  const std::int64_t count = entry.access() & 0xff;
  const std::chrono::minutes elapsed(static_cast<std::uint16_t>(minute() - (entry.access() >> 8)));
  const std::int64_t decay = tuning_.decay_time.count() == 0 ? 0 : elapsed / tuning_.decay_time;
  return static_cast<std::uint8_t>(std::max<std::int64_t>(count - decay, 0));
}

bool AccessClock::is_cold(const Entry& entry, std::chrono::seconds time) const {
  if (tuning_.measure != Measure::frequency) return idle_time(entry) >= time;
  // Only the minute of the last use is known, but the first use always raises the count.
  const std::chrono::minutes elapsed(static_cast<std::uint16_t>(minute() - (entry.access() >> 8)));
  return (entry.access() & 0xff) == initial_frequency || elapsed >= time + std::chrono::minutes(1);
}

[[gnu::noinline]] void AccessClock::count_use(Entry& entry) {
  std::uint8_t count = frequency(entry);
  const auto earned = static_cast<std::uint64_t>(std::max(count - initial_frequency, 0));
  const std::uint64_t odds = earned * static_cast<std::uint64_t>(tuning_.log_factor) + 1;
  if (count < std::numeric_limits<std::uint8_t>::max() && random_.below(odds) == 0) ++count;
  entry.set_access(with_frequency(count));
}

}  // namespace aerie::store

#include "base/clock.h"

#include <algorithm>

namespace aerie {

void CounterScale::anchor(Steady time, std::uint64_t count) {
  anchor_ = {time, count};
  const std::chrono::nanoseconds elapsed = time - span_start_.time;
  if (elapsed < span_) return;
  const auto counted = static_cast<std::int64_t>(count - span_start_.count);
  const auto length =
      static_cast<std::uint64_t>(counted > 0 ? (__int128_t{elapsed.count()} << 32) / counted : 0);
  // A jump spoils the measurement of its span, so a rate counts only if the span before had the same.
  const bool is_confirmed = std::max(length, count_length_) - std::min(length, count_length_) < length / 32;
  count_length_ = length;
  max_counts_ = is_confirmed ? (static_cast<std::uint64_t>(max_bridged.count()) << 32) / length : 0;
  span_ = is_confirmed ? std::min<std::chrono::microseconds>(2 * span_, std::chrono::seconds(1)) : min_span;
  span_start_ = anchor_;
}

void Clock::refresh() {
  if (is_manual_) return;
  steady_ = std::chrono::steady_clock::now();
  scale_.anchor(steady_, read_counter());
  wall_offset_ = std::chrono::system_clock::now().time_since_epoch() - steady_.time_since_epoch();
}

Clock::Steady Clock::tick_by_system() {
  const Steady before = steady_;
  refresh();
  return steady_ = std::max(steady_, before);
}

}  // namespace aerie

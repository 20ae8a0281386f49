#include "server/engine/clock.h"

#include <algorithm>

namespace aerie {

Clock::Clock() : span_start_{std::chrono::steady_clock::now(), read_counter()}, is_manual_(false) {
  while (count_length_ == 0) refresh();
}

void Clock::refresh() {
  if (is_manual_) return;
  refreshed_ = {std::chrono::steady_clock::now(), read_counter()};
  steady_ = refreshed_.time;
  wall_offset_ = std::chrono::system_clock::now().time_since_epoch() - steady_.time_since_epoch();

  const std::chrono::nanoseconds elapsed = steady_ - span_start_.time;
  if (elapsed < span_) return;
  // The counter may have been reset, as when the machine slept.
  if (const std::int64_t counted = refreshed_.count - span_start_.count; counted > 0) {
    count_length_ = static_cast<std::int64_t>((__int128_t{elapsed.count()} << 32) / counted);
  }
  span_start_ = refreshed_;
  span_ = std::min<std::chrono::microseconds>(2 * span_, std::chrono::seconds(1));
}

}  // namespace aerie

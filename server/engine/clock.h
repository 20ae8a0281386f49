#pragma once

#include <chrono>
#include <cstdint>

#include "store/time.h"

namespace aerie {

// The time as it was last read. The system's clocks are read once per group of clients. In between, each
// command is timed by the processor's counter, which costs a third as much, and its end is the next one's
// start.
class Clock {
 public:
  using Steady = std::chrono::steady_clock::time_point;
  using Wall = std::chrono::system_clock::time_point;

  Clock();
  // One that stands still but for advance().
  explicit Clock(Wall start) : wall_offset_(start.time_since_epoch()) {}

  Steady steady() const { return steady_; }
  Wall wall() const { return Wall(steady_.time_since_epoch() + wall_offset_); }
  store::Time now() const { return std::chrono::floor<std::chrono::milliseconds>(wall()); }

  // Moves on by the counter.
  [[gnu::always_inline]] Steady tick() {
    const auto elapsed =
        static_cast<std::int64_t>(__int128_t{read_counter() - refreshed_.count} * count_length_ >> 32);
    const Steady counted = refreshed_.time + std::chrono::nanoseconds(elapsed);
    return steady_ = counted > steady_ ? counted : steady_;
  }
  // Reads the system's clocks, which also puts right any drift of the counter.
  void refresh();
  // Like real time, it shows from the next tick() on.
  void advance(std::chrono::nanoseconds duration) { refreshed_.time += duration; }

 private:
  struct Reading {
    Steady time;
    std::int64_t count = 0;
  };

  static std::int64_t read_counter() {
#ifdef __x86_64__
    return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#else
    std::int64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
  }

  Steady steady_;
  std::chrono::nanoseconds wall_offset_{0};
  Reading refreshed_;
  // In nanoseconds, with 32 bits after the point.
  std::int64_t count_length_ = 0;
  // The counter's rate is measured again and again, over spans that grow to a second.
  Reading span_start_;
  std::chrono::microseconds span_{100};
  bool is_manual_ = true;
};

}  // namespace aerie

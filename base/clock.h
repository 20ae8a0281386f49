#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "base/time.h"

namespace aerie {

// Turns readings of the processor's cycle counter into time. The counter cannot be relied on: it may differ
// from core to core, and jump or change its rate when the machine sleeps or moves to another host. So it only
// ever bridges the first millisecond after a reading of the real clock.
class CounterScale {
 public:
  using Steady = std::chrono::steady_clock::time_point;
  static constexpr std::chrono::nanoseconds max_bridged = std::chrono::milliseconds(1);

  // One by which every count is the same time.
  static CounterScale frozen() {
    CounterScale scale;
    scale.max_counts_ = std::numeric_limits<std::uint64_t>::max();
    return scale;
  }

  // The real clock and the counter, read together.
  void anchor(Steady time, std::uint64_t count);
  void shift(std::chrono::nanoseconds duration) { anchor_.time += duration; }

  // A count from before the anchor wraps round, and so is too far as well.
  bool covers(std::uint64_t count) const { return count - anchor_.count < max_counts_; }
  // For a count that it covers.
  Steady time_of(std::uint64_t count) const {
    return anchor_.time + std::chrono::nanoseconds((count - anchor_.count) * count_length_ >> 32);
  }

 private:
  struct Reading {
    Steady time;
    std::uint64_t count = 0;
  };
  static constexpr std::chrono::microseconds min_span{100};

  Reading anchor_;
  // 0 while the rate is in doubt.
  std::uint64_t max_counts_ = 0;
  // In nanoseconds, with 32 bits after the point.
  std::uint64_t count_length_ = 0;
  // The rate is measured again and again, over spans that grow to a second.
  Reading span_start_;
  std::chrono::microseconds span_ = min_span;
};

// The time as it was last read. The system's clocks are read once per group of clients. In between, each
// command is timed by the processor's counter, which costs a third as much, and its end is the next one's
// start. Whatever the counter does, the time is within a millisecond of the system's.
class Clock {
 public:
  using Steady = std::chrono::steady_clock::time_point;
  using Wall = std::chrono::system_clock::time_point;

  Clock() { refresh(); }
  // One that stands still but for advance().
  explicit Clock(Wall start)
      : wall_offset_(start.time_since_epoch()), scale_(CounterScale::frozen()), is_manual_(true) {}

  Steady steady() const { return steady_; }
  Wall wall() const { return Wall(steady_.time_since_epoch() + wall_offset_); }
  Time now() const { return std::chrono::floor<std::chrono::milliseconds>(wall()); }

  // Moves on, never back: by the counter if that is plausible, and otherwise by the system's clocks.
  [[gnu::always_inline]] Steady tick() {
    const std::uint64_t count = read_counter();
    if (!scale_.covers(count)) [[unlikely]]
      return tick_by_system();
    const Steady counted = scale_.time_of(count);
    return steady_ = counted > steady_ ? counted : steady_;
  }
  // Reads the system's clocks, which also puts right any drift of the counter.
  void refresh();
  // Like real time, it shows from the next tick() on.
  void advance(std::chrono::nanoseconds duration) { scale_.shift(duration); }

 private:
  static std::uint64_t read_counter() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    std::uint64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
  }

  [[gnu::cold]] Steady tick_by_system();

  Steady steady_;
  std::chrono::nanoseconds wall_offset_{0};
  CounterScale scale_;
  bool is_manual_ = false;
};

}  // namespace aerie

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace aerie {

// Counts durations in eight steps to each doubling, so it knows each to within an eighth.
class LatencyHistogram {
 public:
  // The last bucket takes everything past 17 seconds.
  static constexpr std::size_t buckets = 256;

  void add(std::chrono::nanoseconds duration) {
    const auto nanoseconds = static_cast<std::uint64_t>(duration.count());
    const auto shift = static_cast<std::size_t>(std::bit_width(nanoseconds | 8)) - 4;
    ++counts_[std::min<std::size_t>(shift * 8 + (nanoseconds >> shift), buckets - 1)];
  }
  std::uint64_t count(std::size_t bucket) const { return counts_[bucket]; }
  // The longest duration that the bucket holds.
  static std::chrono::nanoseconds upper_bound(std::size_t bucket) {
    return std::chrono::nanoseconds(bucket < 8 ? bucket : ((bucket % 8 + 9) << (bucket / 8 - 1)) - 1);
  }

 private:
  std::array<std::uint64_t, buckets> counts_{};
};

// Of the calls that were slow enough for SLOWLOG.
struct SlowCalls {
  void add(std::chrono::nanoseconds duration) {
    ++count;
    sum += duration;
    longest = std::max<Milliseconds>(longest, duration);
  }

  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::uint64_t count = 0;
  Milliseconds sum{0};
  Milliseconds longest{0};
};

struct CommandStats {
  std::uint64_t calls = 0;
  std::chrono::nanoseconds time{0};
  std::uint64_t rejected_calls = 0;
  std::uint64_t failed_calls = 0;
  // Null until a call is timed with `latency-tracking` on.
  std::unique_ptr<LatencyHistogram> latencies;
  SlowCalls slow;
};

}  // namespace aerie

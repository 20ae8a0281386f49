#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"

namespace aerie {

// How fast a total has grown over its last 16 samples.
class Rate {
 public:
  void sample(Clock::Steady time, std::uint64_t total) {
    if (taken_ == 0) samples_.fill({time, total});
    samples_[taken_++ % samples_.size()] = {time, total};
  }

  double per_second() const {
    const Sample& oldest = samples_[taken_ % samples_.size()];
    const Sample& newest = samples_[(taken_ + samples_.size() - 1) % samples_.size()];
    const std::chrono::duration<double> span = newest.time - oldest.time;
    return span.count() > 0 ? static_cast<double>(newest.total - oldest.total) / span.count() : 0;
  }

 private:
  struct Sample {
    Clock::Steady time;
    std::uint64_t total = 0;
  };

  std::array<Sample, 17> samples_{};
  std::size_t taken_ = 0;
};

}  // namespace aerie

#pragma once

#include <optional>

#include "base/clock.h"
#include "server/config/settings.h"

namespace aerie {

// Follows one client's unsent bytes against the soft part of `client-output-buffer-limit`.
class SoftLimit {
 public:
  bool is_exceeded(const OutputLimit& limit, ByteCount unsent, Clock::Steady now) {
    over_since_ =
        limit.soft == 0 || unsent < limit.soft ? std::nullopt : std::optional(over_since_.value_or(now));
    return over_since_ && now - *over_since_ > limit.soft_duration;
  }

 private:
  std::optional<Clock::Steady> over_since_;
};

}  // namespace aerie

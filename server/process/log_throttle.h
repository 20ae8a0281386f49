#pragma once

#include <chrono>
#include <optional>

namespace aerie {

// Keeps what any client can cause from filling the log.
class LogThrottle {
 public:
  explicit LogThrottle(std::chrono::seconds interval) : interval_(interval) {}

  // True once in an interval at most.
  bool allows(std::chrono::steady_clock::time_point now) {
    if (last_ && now - *last_ < interval_) return false;
    last_ = now;
    return true;
  }

 private:
  std::chrono::seconds interval_;
  std::optional<std::chrono::steady_clock::time_point> last_;
};

}  // namespace aerie

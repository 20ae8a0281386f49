#pragma once

#include <poll.h>

#include <chrono>

#include "tests/support/sanitized.h"

namespace aerie::test {

// How long to wait for something that should happen. Only a failing test waits it out.
inline constexpr std::chrono::milliseconds patience = std::chrono::seconds(sanitized ? 120 : 30);

inline void sleep_for(std::chrono::milliseconds time) { poll(nullptr, 0, static_cast<int>(time.count())); }

// Whether the condition comes true in time: EXPECT_TRUE(eventually([&] { return client.run("DBSIZE") == 0;
// })).
template <class Condition>
bool eventually(Condition condition, std::chrono::milliseconds timeout = patience) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace aerie::test

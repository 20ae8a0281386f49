#pragma once

#include <gtest/gtest.h>

namespace aerie::test {

// Under the sanitizers a test takes ten times as long, so the longest do less there.
#ifdef AERIE_SANITIZE
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

// From 1 to `last`, or an even and an odd one.
inline auto seeds_up_to(int last) {
  return is_sanitized ? testing::Range(2, 4) : testing::Range(1, last + 1);
}

}  // namespace aerie::test

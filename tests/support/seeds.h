#pragma once

#include <gtest/gtest.h>

#include "tests/support/sanitized.h"

namespace aerie::test {

// From 1 to `last`. Under the sanitizers, where a test takes ten times as long, only an even and an odd one.
inline auto seeds_up_to(int last) { return sanitized ? testing::Range(2, 4) : testing::Range(1, last + 1); }

}  // namespace aerie::test

#include <gtest/gtest.h>

#include <stdexcept>
#include <type_traits>

#include "base/digest.h"
#include "base/flags.h"
#include "base/hex.h"
#include "base/invariant.h"
#include "base/owned_by.h"
#include "base/random.h"
#include "base/scope_guard.h"

namespace aerie {
namespace {

enum class Color : std::uint8_t { none = 0, red = 1, green = 2, blue = 4 };
[[maybe_unused]] void is_bit_set(Color /*color*/) {}

TEST(Flags, HasAsksForAnyAndHasAllForEach) {
  using enum Color;
  Color colors = red | green;
  EXPECT_TRUE(has(colors, green | blue));
  EXPECT_FALSE(has_all(colors, green | blue));
  EXPECT_FALSE(has(colors, none));
  set_flag(colors, blue, true);
  set_flag(colors, red, false);
  EXPECT_EQ(colors, green | blue);
}

TEST(Hex, EveryByteIsTwoLowerCaseDigits) {
  EXPECT_EQ(to_hex('\x0a') + to_hex('\xf0'), "0af0");
  EXPECT_EQ(sha1_hex("abc"), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(random_hex(41).size(), 41);
  EXPECT_NE(random_hex(40), random_hex(40));
}

TEST(ScopeGuards, RunUnlessDismissed) {
  int runs = 0;
  const auto leave_by_exception = [&] {
    const ScopeGuard guard([&] { ++runs; });
    ScopeGuard dismissed([&] { runs += 10; });
    dismissed.dismiss();
    throw std::runtime_error("halfway");
  };
  EXPECT_THROW(leave_by_exception(), std::runtime_error);
  EXPECT_EQ(runs, 1);
}

static_assert(!std::is_assignable_v<OwnedBy<Digest, int>&, int>);

TEST(InvariantDeathTest, ABrokenOneEndsTheProcessAndSaysWhere) {
  invariant(true, "this one holds");
  EXPECT_DEATH(invariant(false, "water is wet"),
               "ASSERTION FAILED at .*helpers_test.cpp:[0-9]+: water is wet");
}

}  // namespace
}  // namespace aerie

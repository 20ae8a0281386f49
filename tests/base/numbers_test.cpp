#include "base/numbers.h"

#include <gtest/gtest.h>

#include <limits>

namespace aerie {
namespace {

TEST(Numbers, AnIntegerParsesOnlyAsItWouldBePrinted) {
  EXPECT_EQ(parse_integer("0"), 0);
  EXPECT_EQ(parse_integer("9223372036854775807"), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(parse_integer("-9223372036854775808"), std::numeric_limits<std::int64_t>::min());
  for (const char* text : {"", "-", "-0", "+1", "01", "-01", " 1", "1 ", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Numbers, ADoubleTakesSignsAndInfinityButNotNan) {
  EXPECT_EQ(parse_double("+1.5"), 1.5);
  EXPECT_EQ(parse_double("007"), 7);
  EXPECT_EQ(parse_double("999999999999999"), 999999999999999.0);
  EXPECT_EQ(parse_double("99999999999999999999"), 1e20);
  EXPECT_EQ(parse_double("-inf"), -std::numeric_limits<double>::infinity());
  for (const char* text : {"", "nan", " 1", "1 ", "1e999", "1e-999", "one"}) {
    EXPECT_EQ(parse_double(text), std::nullopt) << text;
  }
}

TEST(Numbers, ALongDoubleIsPrintedWithoutExponentOrTrailingZeros) {
  EXPECT_EQ(format_long_double(10.5L + 0.1L), "10.6");
  EXPECT_EQ(format_long_double(5e3L), "5000");
  EXPECT_EQ(format_long_double(-0.0L), "0");
}

}  // namespace
}  // namespace aerie

#include "store/types/vset/filter.h"

#include <gtest/gtest.h>

#include <string>

namespace aerie::store::vset {
namespace {

constexpr std::string_view film = R"({"year": 1984, "title": "Am\u00e9lie", "seen": true, "sequel": null,
    "tags": ["odd", 7, [1]], "crew": {"size": 3}, "code": "12", "id": 123456789012345678901234, "year": 0})";

bool passes(std::string_view expression, std::string_view attributes = film) {
  return Filter(expression).passes(attributes);
}

std::string error_of(std::string_view expression) try {
  const Filter filter(expression);
  return "";
} catch (const FilterError& error) {
  return error.what();
}

TEST(VectorFilter, OperatorsBindAsInRedis) {
  for (const char* expression : {"1 + 2 * 3 == 7", "2 ** 3 ** 2 == 512", "7 - 2 -1 == 4", "-2 ** 2 == 4",
                                 "7.5 % 2 == 1.5", "1 or 0 and 0", "!1 == 0", "not not 1", "1 + 1 in [2]",
                                 "(1 || 0) && !(1 < 1)", "1e-2 == 0.01", "2 == 2 > 0"}) {
    EXPECT_TRUE(passes(expression)) << expression;
  }
  for (const char* expression : {"3 > 2 > 1", "not 0 == 2", "null", "''", "1 in []", "1 in 1"})
    EXPECT_FALSE(passes(expression)) << expression;
}

TEST(VectorFilter, FieldsAreNumbersStringsNullsAndLists) {
  for (const char* expression :
       {".year == 1984 and .year > 0", ".title == 'Amélie'", "'li' in .title", ".seen", ".sequel == null",
        ".sequel != 0", "'odd' in .tags", "'7' in .tags", ".code == 12", ".code != '12.0'", ".id > 1e23"}) {
    EXPECT_TRUE(passes(expression)) << expression;
  }
}

TEST(VectorFilter, WhatLacksAFieldNeverPasses) {
  for (const char* expression : {"not .absent", "1 or .absent", ".crew or 1", ".size"})
    EXPECT_FALSE(passes(expression)) << expression;
  for (const char* attributes : {"", "a", "[1]", R"({"a":1)", R"({"a":tru})", R"({"a":[{}]})"})
    EXPECT_FALSE(passes(".a or 1", attributes)) << attributes;
}

TEST(VectorFilter, AnErrorQuotesWhatFollowsIt) {
  const std::string start = "syntax error in FILTER expression near: ";
  EXPECT_EQ(error_of("1 + $ 2"), start + "$ 2");
  EXPECT_EQ(error_of("1 in [1 2]"), start + "2]");
  for (const char* whole : {"", "1 +", "1 1", "(1", "1)", "()", "'open", "[1", "1 not 1", ".a.b", "1.2.3"})
    EXPECT_EQ(error_of(whole), start + whole);
}

TEST(VectorFilter, SizeAndWorkAreLimitedAndDepthIsNoDanger) {
  EXPECT_TRUE(passes(std::string(50'000, '(') + "1" + std::string(50'000, ')')));
  EXPECT_FALSE(passes(".a or 1", "{\"a\":" + std::string(50'000, '[') + "{" + "}"));
  EXPECT_EQ(error_of(std::string((1 << 20) + 1, ' ')), "FILTER expression is longer than 1 MB");

  Filter filter(".year in [1, 2, 3, 4, 5]", 20);
  EXPECT_FALSE(filter.passes(film));
  EXPECT_FALSE(filter.passes(film));
  EXPECT_THROW(filter.passes(film), FilterError);
}

}  // namespace
}  // namespace aerie::store::vset

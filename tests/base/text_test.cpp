#include "base/text.h"

#include <gtest/gtest.h>

namespace aerie {
namespace {

TEST(Text, AKeywordMatchesInAnyLetterCase) {
  EXPECT_TRUE(is_keyword("WithScores", "WITHSCORES"));
  EXPECT_FALSE(is_keyword("with", "WITHSCORES"));
  EXPECT_FALSE(is_keyword("[", "{"));
}

TEST(Text, OnlyAsciiLettersChangeCase) {
  EXPECT_EQ(lowercase("GET_\xc3\x89"), "get_\xc3\x89");
  EXPECT_EQ(uppercase("get|1"), "GET|1");
}

}  // namespace
}  // namespace aerie

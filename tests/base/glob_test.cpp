#include "base/glob.h"

#include <gtest/gtest.h>

#include <string>

namespace aerie {
namespace {

using namespace std::string_view_literals;

TEST(Glob, PlainBytesMatchTheWholeText) {
  EXPECT_TRUE(glob_match("user", "user"));
  EXPECT_FALSE(glob_match("user", "users"));
  EXPECT_FALSE(glob_match("users", "user"));
  EXPECT_TRUE(glob_match("a\0b"sv, "a\0b"sv));
  EXPECT_FALSE(glob_match("a\0b"sv, "a\0c"sv));
}

TEST(Glob, StarsStandForAnyRun) {
  EXPECT_TRUE(glob_match("user:*", "user:"));
  EXPECT_TRUE(glob_match("user:**", "user:"));
  EXPECT_TRUE(glob_match("*:name", "user:1:name:name"));
  EXPECT_TRUE(glob_match("*a*ab", "aaaab"));
  EXPECT_FALSE(glob_match("*a*ab", "ab"));
  EXPECT_FALSE(glob_match("*?x", "x"));
}

TEST(Glob, TheEmptyTextMatchesOnlyNothingAndOneStar) {
  EXPECT_TRUE(glob_match("", ""));
  EXPECT_TRUE(glob_match("*", ""));
  EXPECT_FALSE(glob_match("**", ""));
  EXPECT_FALSE(glob_match("?", ""));
  EXPECT_FALSE(glob_match("", "a"));
}

TEST(Glob, SetsAndRanges) {
  EXPECT_TRUE(glob_match("h[ae]t", "het"));
  EXPECT_FALSE(glob_match("h[^ae]t", "het"));
  EXPECT_TRUE(glob_match("[a-c]", "b"));
  EXPECT_TRUE(glob_match("[c-a]", "b"));
  EXPECT_FALSE(glob_match("[a-c]", "d"));
  EXPECT_TRUE(glob_match("[\\]]", "]"));
  EXPECT_TRUE(glob_match("[*]x", "*x"));
  EXPECT_FALSE(glob_match("[]", "]"));
}

TEST(Glob, UnfinishedPatternsAreStillPatterns) {
  EXPECT_TRUE(glob_match("a[bc", "ac"));
  EXPECT_FALSE(glob_match("a[", "a["));
  EXPECT_TRUE(glob_match("a[^", "ax"));
  EXPECT_TRUE(glob_match("a\\", "a\\"));
}

TEST(Glob, ABackslashTakesTheMeaningAway) {
  EXPECT_TRUE(glob_match("a\\*", "a*"));
  EXPECT_FALSE(glob_match("a\\*", "ab"));
  EXPECT_FALSE(glob_match("\\?", "a"));
}

TEST(Glob, LetterCaseIsIgnoredOnRequest) {
  EXPECT_FALSE(glob_match("MAX*", "maxmemory"));
  EXPECT_TRUE(glob_match("MAX*", "maxmemory", Case::insensitive));
  EXPECT_TRUE(glob_match("[A-C][x]", "bX", Case::insensitive));
}

TEST(Glob, ManyStarsNeitherRecurseNorMultiplyTheWork) {
  std::string pattern;
  for (int i = 0; i < 1000; ++i) pattern += "a**";
  EXPECT_FALSE(glob_match(pattern + "b", std::string(200'000, 'a')));
  EXPECT_TRUE(glob_match(pattern + "b", std::string(200'000, 'a') + "b"));
  EXPECT_FALSE(glob_match(pattern + "a*b", std::string(200'000, 'a') + "b"));
}

}  // namespace
}  // namespace aerie

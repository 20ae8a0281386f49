#include "base/slots.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace aerie {
namespace {

// As the specification defines it, a bit at a time.
Slot plain_slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  unsigned crc = 0;
  for (const unsigned char byte : key) {
    crc ^= unsigned{byte} << 8;
    for (int bit = 0; bit < 8; ++bit) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
  }
  return static_cast<Slot>(crc % slot_count);
}

TEST(Slots, AKeysSlotIsTheChecksumOfItsTagOrOfAllOfIt) {
  EXPECT_EQ(slot_of("123456789"), 0x31c3);
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string key(random.below(40), '\0');
    for (char& byte : key)
      byte = random.below(16) == 0 ? "{}"[random.below(2)] : static_cast<char>(random.next());
    ASSERT_EQ(slot_of(key), plain_slot_of(key)) << key;
  }
}

TEST(Slots, APatternHasOneOnlyIfNoWildcardComesBeforeItsTagEnds) {
  EXPECT_EQ(slot_of_pattern("user:{a}:*"), slot_of("a"));
  EXPECT_EQ(slot_of_pattern("plain"), slot_of("plain"));
  for (const char* pattern : {"*{a}", "{a*}", "{}{a}*", "\\{a}", "[x]{a}"})
    EXPECT_EQ(slot_of_pattern(pattern), std::nullopt) << pattern;
}

TEST(Slots, ASetGivesItsRanges) {
  SlotSet slots;
  slots.insert({60, 130});
  slots.insert(16383);
  slots.erase(64);
  EXPECT_EQ(slots.text(), "60-63 65-130 16383-16383");
  EXPECT_EQ(slots.size(), 71U);
  EXPECT_TRUE((slots - slots).empty());
}

}  // namespace
}  // namespace aerie

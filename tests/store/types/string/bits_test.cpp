#include "store/types/string/bits.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/random.h"

namespace aerie::store {
namespace {

bool bit_at(std::string_view bytes, std::size_t at) {
  return at / 8 < bytes.size() && (static_cast<std::uint8_t>(bytes[at / 8]) & 0x80 >> at % 8) != 0;
}

// Long runs of equal bits, with a few other bytes among them.
std::string patchy_bytes(test::Random& random) {
  std::string bytes(random.below(70), random.one_in(2) ? '\0' : '\xff');
  const std::size_t odds = random.one_in(2) ? 1 : 30;
  for (char& byte : bytes) byte = random.one_in(odds) ? static_cast<char>(random.next()) : byte;
  return bytes;
}

TEST(Bits, CountingAndFindingAgreeWithALoop) {
  test::Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string bytes = patchy_bytes(random);
    const std::size_t end = random.below(8 * bytes.size() + 1);
    const std::size_t begin = random.below(end + 1);
    const bool wanted = random.one_in(2);
    std::size_t count = 0;
    std::optional<std::size_t> first;
    for (std::size_t at = begin; at < end; ++at) {
      count += bit_at(bytes, at);
      if (!first && bit_at(bytes, at) == wanted) first = at;
    }
    ASSERT_EQ(count_bits(bytes, begin, end), count);
    ASSERT_EQ(find_bit(bytes, wanted, begin, end), first);
  }
}

TEST(Bits, WritingAFieldChangesNothingElse) {
  test::Random random(2);
  for (int round = 0; round < 5000; ++round) {
    const std::string before = random.bytes(12);
    const auto width = static_cast<unsigned>(random.between(1, 64));
    const std::size_t offset = random.below(8 * before.size() - width + 1);
    const std::uint64_t number = random.next();
    std::string after = before;
    write_bits(after, offset, width, number);
    for (std::size_t at = 0; at < 8 * before.size(); ++at) {
      const bool inside = at >= offset && at < offset + width;
      ASSERT_EQ(bit_at(after, at),
                inside ? (number >> (offset + width - 1 - at) & 1) != 0 : bit_at(before, at));
    }
    ASSERT_EQ(read_bits(after, offset, width), number << (64 - width) >> (64 - width));
  }
  EXPECT_EQ(read_bits("\xff", 4, 8), 0xf0);
}

bool expected_bit(BitOperation operation, bool in_first, std::size_t ones, std::size_t sources) {
  switch (operation) {
    case BitOperation::all: return ones == sources;
    case BitOperation::any: return ones > 0;
    case BitOperation::odd: return ones % 2 == 1;
    case BitOperation::none: return ones == 0;
    case BitOperation::exactly_one: return ones == 1;
    case BitOperation::first_only: return in_first && ones == 1;
    case BitOperation::others_only: return !in_first && ones > 0;
    case BitOperation::first_and_another: return in_first && ones > 1;
  }
  return false;
}

TEST(Bits, OperationsAgreeWithTheirDefinitions) {
  test::Random random(3);
  for (int round = 0; round < 1600; ++round) {
    const auto operation = static_cast<BitOperation>(round % 8);
    std::vector<std::string> texts(operation == BitOperation::none ? 1 : 1 + random.below(4));
    for (std::string& text : texts) text = patchy_bytes(random);
    const std::vector<std::string_view> sources(texts.begin(), texts.end());
    std::string result(std::ranges::max(sources, {}, &std::string_view::size).size(), '?');
    combine_bits(operation, {sources.size(), [&](std::size_t index) { return sources[index]; }}, result);
    for (std::size_t at = 0; at < 8 * result.size(); ++at) {
      std::size_t ones = 0;
      for (const std::string_view source : sources) ones += bit_at(source, at);
      ASSERT_EQ(bit_at(result, at), expected_bit(operation, bit_at(sources[0], at), ones, sources.size()))
          << round;
    }
  }
}

}  // namespace
}  // namespace aerie::store

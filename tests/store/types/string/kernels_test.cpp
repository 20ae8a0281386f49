#include "store/types/string/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include "tests/support/random.h"

namespace aerie::store::kernels {
namespace {

// The parameter is an instruction set that this processor has.
class StringKernels : public testing::TestWithParam<std::int64_t> {
 protected:
  StringKernels() { hwy::SetSupportedTargetsForTest(GetParam() | HWY_STATIC_TARGET); }
  ~StringKernels() override { hwy::SetSupportedTargetsForTest(0); }

  test::Random random_{1};
};

TEST_P(StringKernels, CountAndCombineAtAnyLengthAndAlignment) {
  for (int round = 0; round < 200; ++round) {
    const std::string room = round == 0 ? std::string(4000, '\xff') : random_.bytes(4000);
    const std::size_t size = round == 0 ? 1900 : random_.below(1900);
    const std::string_view a = std::string_view(room).substr(random_.below(100), size);
    const std::string_view b = std::string_view(room).substr(2000 + random_.below(100), size);
    std::size_t ones = 0;
    for (const char byte : a)
      ones += static_cast<std::size_t>(std::popcount(static_cast<std::uint8_t>(byte)));
    ASSERT_EQ(count_ones(a), ones);

    std::string out(size, '?');
    combine(static_cast<Logic>(round % 5), a.data(), b.data(), out);
    for (std::size_t at = 0; at < size; ++at) {
      const std::array expected{a[at] & b[at], a[at] | b[at], a[at] ^ b[at], a[at] & ~b[at], ~a[at]};
      ASSERT_EQ(out[at], static_cast<char>(expected[round % 5]));
    }
  }
}

TEST_P(StringKernels, PackRaiseAndCountRegisters) {
  constexpr std::size_t count = 1024;
  std::vector<std::uint8_t> first(count);
  std::vector<std::uint8_t> second(count);
  std::vector<std::uint8_t> greater(count);
  std::vector<char> expected(count * 6 / 8);
  std::array<std::size_t, 64> expected_counts{};
  for (std::size_t at = 0; at < count; ++at) {
    first[at] = static_cast<std::uint8_t>(random_.below(64));
    second[at] = static_cast<std::uint8_t>(random_.below(64));
    ++expected_counts[greater[at] = std::max(first[at], second[at])];
    for (std::size_t bit = 0; bit < 6; ++bit) {
      char& byte = expected[(6 * at + bit) / 8];
      byte = static_cast<char>(byte | (first[at] >> bit & 1) << (6 * at + bit) % 8);
    }
  }
  std::vector<char> packed(expected.size());
  pack_registers(first, packed.data());
  EXPECT_EQ(packed, expected);
  raise_registers(packed.data(), second);
  EXPECT_EQ(second, greater);
  std::array<std::size_t, 64> counts{};
  count_registers(greater, counts.data());
  EXPECT_EQ(counts, expected_counts);
}

std::vector<std::int64_t> instruction_sets() {
  std::vector<std::int64_t> all;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) all.push_back(left & -left);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Instructions, StringKernels, testing::ValuesIn(instruction_sets()));

}  // namespace
}  // namespace aerie::store::kernels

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
    const std::string room = round == 0 ? std::string(8000, '\xff') : random_.bytes(8000);
    const std::size_t size = round == 0 ? 3900 : random_.below(3900);
    const std::string_view a = std::string_view(room).substr(random_.below(100), size);
    const std::string_view b = std::string_view(room).substr(4000 + random_.below(100), size);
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

std::vector<char> packed_bit_by_bit(const Registers& registers) {
  std::vector<char> packed(registers.size() * 6 / 8);
  for (std::size_t bit = 0; bit < 6 * registers.size(); ++bit)
    packed[bit / 8] = static_cast<char>(packed[bit / 8] | (registers[bit / 6] >> bit % 6 & 1) << bit % 8);
  return packed;
}

TEST_P(StringKernels, PackRaiseAndCountRegisters) {
  RegisterMaxima maxima;
  Registers greatest{};
  for (int round = 0; round < 4; ++round) {
    Registers registers{};
    for (std::size_t at = 0; at < registers.size(); ++at) {
      registers[at] = static_cast<std::uint8_t>(random_.below(64));
      greatest[at] = std::max(greatest[at], registers[at]);
      if (round == 2) maxima.raise(at, registers[at]);
    }
    std::vector<char> packed(registers.size() * 6 / 8);
    pack_registers(registers, packed.data());
    ASSERT_EQ(packed, packed_bit_by_bit(registers));
    if (round != 2) maxima.raise_all(packed.data());
    ASSERT_EQ(maxima.values(), greatest);
  }
  Histogram expected{};
  for (const std::uint8_t value : greatest) ++expected[value];
  EXPECT_EQ(count_registers(greatest), expected);
}

TEST_P(StringKernels, CountRegistersThatAreAllTheSame) {
  for (const std::uint8_t value : {0, 63}) {
    Registers registers;
    registers.fill(value);
    Histogram expected{};
    expected[value] = registers.size();
    EXPECT_EQ(count_registers(registers), expected);
  }
}

std::vector<std::int64_t> instruction_sets() {
  std::vector<std::int64_t> all;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) all.push_back(left & -left);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Instructions, StringKernels, testing::ValuesIn(instruction_sets()));

}  // namespace
}  // namespace aerie::store::kernels

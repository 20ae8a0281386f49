#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdlib>

#include "base/double_text.h"
#include "tests/support/random.h"
#include "tests/support/server_process.h"

namespace aerie::protocol {
namespace {

std::string text_of(double value) {
  DoubleBuffer buffer;
  return std::string(format_double(value, buffer));
}

double any_double(test::Random& random) {
  const double scale = std::pow(10, random.between(-12, 24));
  if (random.one_in(3)) return static_cast<double>(random.between(-99999, 99999)) * scale;
  if (random.one_in(2)) return static_cast<double>(random.next()) * 0x1p-64 * scale;
  if (random.one_in(20)) return std::ldexp(1, static_cast<int>(random.between(-1074, 1023)));
  const auto value = std::bit_cast<double>(random.next());
  return std::isnan(value) ? 1 : value;
}

TEST(Numbers, DoublesAreSpelledAsInRedis) {
  for (const char* text : {"0",
                           "-0",
                           "1.5",
                           "-0.1",
                           "inf",
                           "-inf",
                           "nan",
                           "4611686018427387904",
                           "4.7e+18",
                           "1e+100",
                           "123456789012345680000",
                           "0.000001",
                           "1e-7",
                           "0.000015",
                           "1.5e-6",
                           "1.234e-4",
                           "0.0012345",
                           "1234.123456789",
                           "1.2345123456789e+4",
                           "5e-324",
                           "-1.7976931348623157e+308"}) {
    EXPECT_EQ(text_of(std::strtod(text, nullptr)), text);
  }
}

TEST(Numbers, DoublesHaveRedisDigitsWhereShorterOnesExist) {
  EXPECT_EQ(text_of(1e23), "99999999999999990000000");
  EXPECT_EQ(text_of(322.211872188868), "322.21187218886803");
  EXPECT_EQ(text_of(0.00938586163480993), "0.009385861634809929");
}

TEST(Numbers, EveryDoubleReadsBack) {
  test::Random random(1);
  for (int round = 0; round < 100'000; ++round) {
    const double value = any_double(random);
    ASSERT_EQ(std::strtod(text_of(value).c_str(), nullptr), value);
  }
}

TEST(Numbers, RandomDoublesMatchARealRedis) {
  const std::string binary = test::redis_binary();
  if (binary.empty()) return;
  const test::ServerProcess redis({.binary = binary, .config = "zset-max-listpack-entries 0"});
  test::RawClient client = redis.connect();
  test::Random random(2);
  std::vector<std::string> add{"ZADD", "scores"};
  std::vector<std::string> ask{"ZMSCORE", "scores"};
  for (int i = 0; i < 30'000; ++i) {
    const std::string text = text_of(any_double(random));
    add.insert(add.end(), {text, text});
    ask.push_back(text);
  }
  client.call(add);
  const test::Reply scores = client.call(ask);
  for (std::size_t i = 2; i < ask.size(); ++i) ASSERT_EQ(scores[i - 2], ask[i]);
}

}  // namespace
}  // namespace aerie::protocol

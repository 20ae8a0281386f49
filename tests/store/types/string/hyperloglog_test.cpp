#include "store/types/string/hyperloglog.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Validity = HyperLogLog::Validity;

struct Sketch {
  explicit Sketch(std::size_t sparse_limit, std::string_view bytes = HyperLogLog::empty()) {
    limits.hll_sparse_max_bytes = sparse_limit;
    value.assign(bytes);
  }
  HyperLogLog view() { return {value, limits}; }
  HyperLogLog::Union registers() {
    HyperLogLog::Union all;
    view().add_to(all);
    return all;
  }

  EncodingLimits limits{};
  OwnedValue value{Type::string};
};

TEST(HyperLogLogs, SparseAndDenseAgreeAndEstimateWell) {
  test::Random random(1);
  Sketch dense(0);
  Sketch crossing(3000);
  Sketch sparse(100'000);
  for (int count = 1; count <= 20'000; ++count) {
    const std::string element = random.bytes(8 + random.below(12));
    const bool changed = dense.view().add(element);
    ASSERT_EQ(crossing.view().add(element), changed);
    ASSERT_EQ(sparse.view().add(element), changed);
    ASSERT_TRUE(crossing.view().is_dense() || crossing.value.bytes().size() <= 3000);
    if (count % 500 != 0) continue;
    ASSERT_EQ(sparse.view().check(), Validity::valid);
    ASSERT_EQ(sparse.registers().registers.values(), dense.registers().registers.values());
    ASSERT_EQ(crossing.registers().registers.values(), dense.registers().registers.values());
    ASSERT_EQ(sparse.view().recount(), dense.view().recount());
    ASSERT_NEAR(static_cast<double>(dense.registers().count()), count, 0.04 * count);
  }
  EXPECT_TRUE(crossing.view().is_dense());
  EXPECT_FALSE(sparse.view().is_dense());
}

TEST(HyperLogLogs, AnyRegistersSurviveBeingStored) {
  test::Random random(2);
  for (const std::size_t values : {2, 33, 34, 64}) {
    HyperLogLog::Union all;
    for (std::size_t at = 0; at < HyperLogLog::register_count; ++at)
      all.registers.raise(at, static_cast<std::uint8_t>(random.below(values)));
    Sketch sketch(100'000);
    sketch.view().assign(all);
    ASSERT_EQ(sketch.view().check(), Validity::valid);
    EXPECT_EQ(sketch.view().is_dense(), values > 33);
    EXPECT_EQ(sketch.registers().registers.values(), all.registers.values());
  }
}

TEST(HyperLogLogs, FullRegistersDoNotOverflowTheCount) {
  for (const int value : {50, 51, 63}) {
    HyperLogLog::Union all;
    for (std::size_t at = 0; at < HyperLogLog::register_count; ++at)
      all.registers.raise(at, static_cast<std::uint8_t>(value));
    EXPECT_EQ(all.count(), INT64_MAX);
  }
}

TEST(HyperLogLogs, RunsMustCoverTheRegistersExactly) {
  const std::string header(HyperLogLog::empty().substr(0, 16));
  for (const char* body :
       {"", "\x7f", "\x7f\xfe", "\x7f\xff\x80", "\x7f\xff\x40", "\x7f\xfe\x81", "\x7f\xfe\x40"}) {
    EXPECT_EQ(Sketch(0, header + body).view().check(), Validity::damaged);
  }
  EXPECT_EQ(Sketch(0, header + "\x7f\xfe\x80").view().check(), Validity::valid);
  EXPECT_EQ(Sketch(0, header.substr(0, 15)).view().check(), Validity::foreign);
  EXPECT_EQ(Sketch(0, "HYLL" + std::string(100, '\0')).view().check(), Validity::foreign);
}

}  // namespace
}  // namespace aerie::store

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <limits>

#include "base/scope_guard.h"
#include "tests/store/types/vset/sets.h"

namespace aerie::store::vset {
namespace {

double cosine_distance(const std::vector<float>& a, const std::vector<float>& b) {
  double product = 0;
  double a_squares = 0;
  double b_squares = 0;
  for (std::size_t index = 0; index < a.size(); ++index) {
    product += double{a[index]} * b[index];
    a_squares += double{a[index]} * a[index];
    b_squares += double{b[index]} * b[index];
  }
  return 1 - product / std::sqrt(a_squares * b_squares);
}

TEST(VectorSpace, EveryInstructionSetGivesTheSameBitsAndTheRightDistance) {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  const ScopeGuard restore([] { hwy::SetSupportedTargetsForTest(0); });
  test::Random random(1);
  for (const auto quantization : {Quantization::none, Quantization::q8, Quantization::binary}) {
    for (const std::size_t dimensions : {1, 3, 16, 17, 33, 64, 100, 768, 1001}) {
      const Space space(quantization, dimensions);
      const Owned<Element> a = space.encode(random_vector(random, dimensions));
      const Owned<Element> b = space.encode(random_vector(random, dimensions));
      const float distance = space.distance(*a, *b);
      EXPECT_NEAR(distance, cosine_distance(space.decode(*a), space.decode(*b)), 0.005);
      for (const std::int64_t target : targets) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_EQ(space.distance(*b, *a), distance) << hwy::TargetName(target) << ", " << dimensions;
      }
    }
  }
}

TEST(VectorSpace, AVectorWithNoFiniteLengthHasNoDirection) {
  using Limits = std::numeric_limits<float>;
  for (const auto quantization : {Quantization::none, Quantization::q8}) {
    const Space space(quantization, 2);
    const Owned<Element> plain = space.encode(std::vector{1.0F, 2.0F});
    for (const float odd :
         {0.0F, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()})
      EXPECT_EQ(space.distance(*plain, *space.encode(std::vector{odd, 0.0F})), 1) << odd;
  }
}

}  // namespace
}  // namespace aerie::store::vset

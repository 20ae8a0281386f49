#include "store/types/tdigest/t_digest.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "store/rdb/payload.h"
#include "store/types/tdigest/estimates.h"
#include "tests/store/types/probabilistic.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

double skewed_value(test::Random& random) {
  return std::exp(static_cast<double>(random.below(100'000)) / 10'000);
}

TEST(TDigest, EstimatesWhatASortedVectorSays) {
  test::Random random(1);
  OwnedValue value = make_value<TDigest>(100);
  auto& digest = value.object<TDigest>();
  std::vector<double> model(20'000);
  for (double& number : model) digest.add({number = skewed_value(random), 1});
  std::ranges::sort(model);
  digest.compress();
  EXPECT_LT(digest.nodes().size(), 100U);

  const Estimates estimates(digest);
  const auto size = static_cast<double>(model.size());
  for (const double share : {0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999}) {
    const double tolerance = 0.2 * share * (1 - share);
    const auto below = std::ranges::lower_bound(model, estimates.quantile(share)) - model.begin();
    EXPECT_NEAR(static_cast<double>(below) / size, share, tolerance);
    EXPECT_NEAR(estimates.share_below(model[static_cast<std::size_t>(share * size)]), share, tolerance);
  }
  EXPECT_EQ(estimates.quantile(0), model.front());
  EXPECT_EQ(estimates.quantile(1), model.back());
  EXPECT_NEAR(estimates.trimmed_mean(0, 1), std::accumulate(model.begin(), model.end(), 0.0) / size, 1e-6);
  expect_refusal_when_cut_short(value);
  expect_sound_upkeep(std::move(value));
}

TEST(TDigest, ACopyFromASnapshotKeepsInStepWhereverItWasTaken) {
  test::Random random(2);
  OwnedValue value = make_value<TDigest>(10);
  for (int round = 0; round < 200; ++round) {
    OwnedValue copy = loaded(saved(value));
    for (std::size_t steps = round < 3 ? 1 : random.below(40); steps > 0; --steps) {
      const auto number = static_cast<double>(random.below(50));
      const bool is_queried = random.one_in(30);
      for (Value* one : {&value, &copy}) {
        one->object<TDigest>().add({number, 1});
        if (is_queried) one->object<TDigest>().compress();
      }
    }
    ASSERT_EQ(saved(copy), saved(value)) << round;
    ASSERT_EQ(digest_of(rdb::restore_value(rdb::dump_value(value, true).view(), {})), digest_of(value));
  }
}

TEST(TDigest, StaysFiniteBetweenTheGreatestNumbers) {
  OwnedValue value = make_value<TDigest>(2);
  auto& digest = value.object<TDigest>();
  for (int count = 0; count < 500; ++count) digest.add({count % 2 == 0 ? 1.7e308 : -1.7e308, 1});
  digest.compress();
  const Estimates estimates(digest);
  EXPECT_TRUE(std::isfinite(estimates.quantile(0.5)));
  EXPECT_TRUE(std::isfinite(estimates.trimmed_mean(0.1, 0.9)));
  EXPECT_NEAR(estimates.share_below(0), 0.5, 0.5);
  expect_sound_upkeep(std::move(value));
}

TEST(TDigest, AViewShowsItsInstant) {
  test::Random random(3);
  expect_view_of_the_instant(
      [&] {
        OwnedValue value = make_value<TDigest>(5000);
        for (int count = 0; count < 5000; ++count) value.object<TDigest>().add({skewed_value(random), 1});
        return value;
      },
      [&](Value& value) {
        value.object<TDigest>().add({skewed_value(random), 1});
        if (random.one_in(10)) value.object<TDigest>().compress();
      });
}

}  // namespace
}  // namespace aerie::store

#include "store/types/cuckoo/cuckoo_filter.h"

#include <algorithm>
#include <vector>

#include "tests/store/types/probabilistic.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Added = CuckooFilter::Added;

CuckooHash hash_of(std::uint64_t item) { return CuckooHash(std::to_string(item)); }

std::size_t taken_slots(const CuckooFilter& filter) {
  std::size_t taken = 0;
  for (std::size_t layer = 0; layer < filter.arrays().count(); ++layer) {
    const std::string_view slots = filter.arrays()[layer];
    taken += slots.size() - static_cast<std::size_t>(std::ranges::count(slots, '\0'));
  }
  return taken;
}

// Layers of different sizes are left out: there a delete may take a look-alike's fingerprint, as in Redis.
TEST(CuckooFilter, HoldsWhatAMultisetHolds) {
  for (const std::uint64_t bucket_size : {1U, 2U, 3U, 8U}) {
    test::Random random(bucket_size);
    OwnedValue value = make_value<CuckooFilter>(CuckooLayout::for_items(64, bucket_size, 10, 1));
    auto& filter = value.object<CuckooFilter>();
    std::vector<std::uint64_t> model;
    std::uint64_t most_layers = 0;
    for (int step = 0; step < 1500 || !model.empty(); ++step) {
      if (step < 1500 && (model.empty() || !random.one_in(3))) {
        model.push_back(random.below(400));
        ASSERT_EQ(filter.add(hash_of(model.back()), SIZE_MAX), Added::yes);
      } else {
        std::swap(model[random.below(model.size())], model.back());
        ASSERT_TRUE(filter.remove(hash_of(model.back())));
        model.pop_back();
      }
      if (random.one_in(200)) filter.compact();
      most_layers = std::max(most_layers, filter.layout().layers);
      ASSERT_EQ(filter.layout().items, model.size());
      if (step % 50 != 0) continue;
      ASSERT_EQ(taken_slots(filter), model.size());
      for (const std::uint64_t item : model) ASSERT_TRUE(filter.contains(hash_of(item)));
      if (model.empty()) continue;
      ASSERT_GE(filter.count(hash_of(model[0])),
                static_cast<std::uint64_t>(std::ranges::count(model, model[0])));
    }
    EXPECT_GT(most_layers, 4U);
    EXPECT_EQ(filter.layout().layers, 1U);
  }
}

TEST(CuckooFilter, AFailedInsertUndoesItsEvictions) {
  for (const std::uint64_t expansion : {0U, 2U}) {
    OwnedValue value = make_value<CuckooFilter>(CuckooLayout::for_items(24, 3, 50, expansion));
    int failures = 0;
    for (std::uint64_t item = 0; item < 60; ++item) {
      const std::string before = digest_of(value);
      const Added added = value.object<CuckooFilter>().add(hash_of(item), 0);
      if (added == Added::yes) continue;
      ++failures;
      EXPECT_EQ(added, expansion == 0 ? Added::full : Added::no_memory);
      EXPECT_EQ(digest_of(value), before);
    }
    EXPECT_GE(failures, 36);
  }
}

TEST(CuckooFilter, SurvivesUpkeep) {
  OwnedValue value = make_value<CuckooFilter>(CuckooLayout::for_items(4, 2, 20, 2));
  for (std::uint64_t item = 0; item < 100; ++item) value.object<CuckooFilter>().add(hash_of(item), SIZE_MAX);
  expect_refusal_when_cut_short(value);
  expect_sound_upkeep(std::move(value));
}

TEST(CuckooFilter, AViewShowsItsInstantWhileLayersComeAndGo) {
  test::Random random(3);
  const CuckooHash crowded = hash_of(7);
  expect_view_of_the_instant(
      [&] {
        OwnedValue value = make_value<CuckooFilter>(CuckooLayout::for_items(65536, 2, 20, 1));
        for (int copies = 0; copies < 12; ++copies) value.object<CuckooFilter>().add(crowded, SIZE_MAX);
        return value;
      },
      [&](Value& value) {
        auto& filter = value.object<CuckooFilter>();
        while (filter.remove(crowded)) continue;
        filter.compact();
        ASSERT_EQ(filter.layout().layers, 1U);
        filter.add(hash_of(random.next()), SIZE_MAX);
        for (int copies = 0; copies < 12; ++copies) filter.add(crowded, SIZE_MAX);
      });
}

}  // namespace
}  // namespace aerie::store

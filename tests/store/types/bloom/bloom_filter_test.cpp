#include "store/types/bloom/bloom_filter.h"

#include <algorithm>
#include <set>
#include <vector>

#include "tests/store/types/probabilistic.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Added = BloomFilter::Added;

OwnedValue make_filter(std::uint64_t capacity, double error, BloomGrowth growth = {2, true}) {
  return make_value<BloomFilter>(BloomLayout::for_items(capacity, error, growth).value());
}

Added add(Value& value, std::uint64_t item, std::size_t budget = SIZE_MAX) {
  return value.object<BloomFilter>().add(BloomHash(std::to_string(item)), budget);
}

bool contains(const Value& value, std::uint64_t item) {
  return value.object<BloomFilter>().contains(BloomHash(std::to_string(item)));
}

TEST(BloomFilter, AnswersAsSetsOfBitsDo) {
  test::Random random(1);
  OwnedValue value = make_filter(37, 0.1, {3, true});
  std::vector<std::set<std::uint64_t>> model;
  for (int step = 0; step < 3000; ++step) {
    const std::uint64_t item = random.below(2500);
    const BloomHash hash(std::to_string(item));
    const auto bits_in = [&](std::size_t index) {
      const BloomLayer layer = value.object<BloomFilter>().layout().layers[index];
      std::set<std::uint64_t> bits;
      for (std::uint64_t nth = 0; nth < layer.hashes; ++nth)
        bits.insert((hash.start + nth * hash.step) % layer.bits);
      return bits;
    };
    bool is_there = false;
    for (std::size_t index = 0; index < model.size(); ++index)
      is_there |=
          std::ranges::all_of(bits_in(index), [&](std::uint64_t bit) { return model[index].contains(bit); });
    ASSERT_EQ(contains(value, item), is_there);
    ASSERT_EQ(add(value, item), is_there ? Added::was_there : Added::yes);
    model.resize(value.object<BloomFilter>().arrays().count());
    if (!is_there) model.back().merge(bits_in(model.size() - 1));
  }
  EXPECT_EQ(model.size(), 5U);
  expect_refusal_when_cut_short(make_filter(10, 0.1));
  expect_sound_upkeep(std::move(value));
}

TEST(BloomFilter, HasNoMoreFalsePositivesThanAskedFor) {
  constexpr std::uint64_t count = 30'000;
  OwnedValue value = make_filter(count / 3, 0.02);
  for (std::uint64_t item = 0; item < count; ++item) add(value, item);
  std::uint64_t found = 0;
  for (std::uint64_t item = count; item < 2 * count; ++item) found += contains(value, item) ? 1 : 0;
  EXPECT_GT(found, 0U);
  EXPECT_LE(found, count / 50);
}

TEST(BloomFilter, IsUnchangedIfItCannotGrow) {
  OwnedValue value = make_filter(1, 0.001, {1000, true});
  add(value, 1);
  const std::string before = digest_of(value);
  EXPECT_EQ(add(value, 2, 100), Added::no_memory);
  EXPECT_EQ(digest_of(value), before);

  OwnedValue steep = make_filter(1, 0.001, {UINT32_MAX, true});
  add(steep, 1);
  EXPECT_EQ(add(steep, 2), Added::too_big);
}

TEST(BloomFilter, AViewShowsItsInstantWhileLayersAreAdded) {
  test::Random random(2);
  expect_view_of_the_instant(
      [] {
        BloomLayout layout = BloomLayout::for_items(100'000, 0.01, {1, true}).value();
        layout.layers[0].capacity = 100;
        OwnedValue value = make_value<BloomFilter>(layout);
        for (std::uint64_t item = 0; item < 150; ++item) add(value, item);
        return value;
      },
      [&](Value& value) {
        for (int count = 0; count < 40; ++count) add(value, random.next());
      });
}

TEST(BloomFilter, ABigOneLoadsInSlices) {
  OwnedValue value = make_filter(500'000, 0.01);
  for (std::uint64_t item = 0; item < 1000; ++item) add(value, item);
  for (const auto compression : {rdb::Compression::off, rdb::Compression::on}) {
    int slices = 0;
    EXPECT_EQ(digest_of(loaded(saved(value, compression), &slices)), digest_of(value));
    EXPECT_GT(slices, 15);
  }
}

}  // namespace
}  // namespace aerie::store

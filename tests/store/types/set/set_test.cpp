#include "store/types/set/set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/containers/sample.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Members = std::vector<std::string>;

Members content(const Set& set) {
  Members members;
  set.for_each([&](std::string_view member) { members.emplace_back(member); });
  return members;
}

void add_numbered(Set set, const std::string& prefix, int count) {
  for (int number = 0; number < count; ++number) set.add(prefix + std::to_string(number));
}

class SetModel : public testing::Test {
 protected:
  std::string any_member(bool only_integers) {
    if (only_integers || random_.one_in(2)) {
      return std::to_string(random_.one_in(8) ? static_cast<std::int64_t>(random_.next()) >> random_.below(64)
                                              : random_.between(-30, 30));
    }
    return std::string(random_.one_in(40) ? 250 + random_.below(70) : random_.below(30), '0');
  }

  void change(Set set, bool only_integers) {
    const Members batch{any_member(only_integers), any_member(only_integers), any_member(only_integers)};
    const std::size_t before = model_.size();
    if (random_.one_in(3)) {
      ASSERT_EQ(set.erase(batch[0]), model_.erase(batch[0]) == 1);
    } else if (random_.one_in(8) && before > 0) {
      ASSERT_EQ(model_.erase(set.pop(picks_)), 1);
    } else if (random_.one_in(4)) {
      model_.insert(batch.begin(), batch.end());
      ASSERT_EQ(set.add_all(std::vector<std::string_view>(batch.begin(), batch.end())),
                model_.size() - before);
    } else {
      ASSERT_EQ(set.add(batch[0]), model_.insert(batch[0]).second);
    }
    ASSERT_EQ(set.contains(batch[1]), model_.contains(batch[1]));
    ASSERT_EQ(set.size(), model_.size());
  }

  test::Random random_{1};
  Random picks_{2};
  std::set<std::string> model_;
};

TEST_F(SetModel, AgreesAcrossEncodingsCopiesAndCompaction) {
  const EncodingLimits limits{
      .set_max_intset_entries = 30, .set_max_listpack_entries = 40, .set_max_listpack_value = 300};
  reclaim_all();
  const std::size_t used = heap::used();
  std::set<std::string> encodings;
  for (int round = 0; round < 60; ++round) {
    OwnedValue value(Type::set);
    model_.clear();
    const std::size_t integer_steps = random_.below(80);
    for (std::size_t step = 0; step < 200; ++step) {
      ASSERT_NO_FATAL_FAILURE(change(Set(value, limits), step < integer_steps));
      encodings.emplace(value.encoding());
      if (!random_.one_in(20)) continue;
      value = OwnedValue::copy_of(value);
      if (value.is_object()) relocate_all(*value.entry().object());
      Members members = content(Set(value, limits));
      std::ranges::sort(members);
      ASSERT_EQ(members, Members(model_.begin(), model_.end()));
    }
  }
  EXPECT_EQ(encodings.size(), 3);
  reclaim_all();
  EXPECT_EQ(heap::used(), used);
}

TEST(SetScan, MeetsEveryLastingMemberWhileTheSetGrowsAndShrinks) {
  const EncodingLimits limits;
  OwnedValue value(Type::set);
  Set set(value, limits);
  add_numbered(set, "kept", 2000);
  std::set<std::string> seen;
  Cursor cursor = 0;
  int steps = 0;
  do {
    cursor = set.scan(cursor, [&](std::string_view member) {
      if (member.starts_with("kept")) seen.emplace(member);
    });
    if (++steps % 200 == 20) add_numbered(set, "passing", 8000);
    for (int number = 0; steps % 200 == 120 && number < 8000; ++number)
      set.erase("passing" + std::to_string(number));
  } while (cursor != 0);
  EXPECT_GT(steps, 200);
  EXPECT_EQ(seen.size(), 2000);
}

TEST(SetDraw, IsFairInEveryEncodingAndForEveryKindOfCount) {
  const EncodingLimits limits;
  Random random(3);
  for (const auto& [prefix, size] : {std::pair{"", 50}, {"m", 50}, {"m", 200}}) {
    OwnedValue value(Type::set);
    add_numbered(Set(value, limits), prefix, size);
    for (const int count : {-10, 1, 5, 25}) {
      constexpr int mean = 100;
      std::map<std::string, int> hits;
      for (int round = 0; round < mean * size / std::abs(count); ++round) {
        Set(value, limits).draw(Sample(count), random, [&](std::string_view member) {
          return ++hits[std::string(member)] > 0;
        });
      }
      ASSERT_EQ(hits.size(), size);
      double chi_square = 0;
      for (const auto& [member, hit] : hits) chi_square += (hit - mean) * (hit - mean) / double{mean};
      EXPECT_LT(chi_square, size * 2.5) << value.encoding() << " " << count;
    }
  }
}

}  // namespace
}  // namespace aerie::store

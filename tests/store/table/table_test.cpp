#include "store/table/table.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "store/memory/heap.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

struct Node {
  std::string_view key() const { return name; }
  std::string name;
};

class Tables : public testing::Test {
 protected:
  void add(std::size_t number) {
    const std::string key = std::to_string(number);
    const auto [place, is_new] = model.try_emplace(key, Node{key});
    ASSERT_EQ(table.find(key), is_new ? nullptr : &place->second);
    if (is_new) table.insert(&place->second, table.hash(key));
  }
  void remove(std::size_t number) {
    const std::string key = std::to_string(number);
    const auto place = model.find(key);
    ASSERT_EQ(table.find(key), place == model.end() ? nullptr : &place->second);
    if (place == model.end()) return;
    table.erase(&place->second, table.hash(key));
    model.erase(place);
  }

  test::Random random{3};
  std::unordered_map<std::string, Node> model;
  Table<Node> table{42};
};

TEST_F(Tables, FollowsAModelAsItGrowsAndShrinks) {
  constexpr std::size_t range = 30'000;
  const std::size_t before = heap::used();
  for (const std::size_t adds_in_ten : {9, 1, 7, 0}) {
    for (std::size_t step = 0; step < 2 * range; ++step) {
      if (random.below(10) < adds_in_ten) {
        add(random.below(range));
      } else {
        remove(random.below(range));
      }
    }
    std::size_t visited = 0;
    table.for_each([&](const Node& node) { visited += model.count(node.name); });
    ASSERT_EQ(visited, model.size());
    ASSERT_EQ(table.size(), model.size());
    ASSERT_LT(table.memory(), 24 * model.size());
  }
  for (std::size_t number = 0; number < range; ++number) remove(number);
  EXPECT_EQ(heap::used(), before);
}

TEST_F(Tables, AScanMeetsWhatStaysWhileTheTableChanges) {
  constexpr std::size_t staying = 500;
  for (std::size_t number = 0; number < staying; ++number) add(number);
  std::set<std::string> met;
  Cursor cursor = 0;
  std::size_t end = staying;
  std::size_t steps = 0;
  do {
    cursor = table.scan(cursor, [&](const Node& node) { met.insert(node.name); });
    ASSERT_LT(cursor, Cursor{1} << 40);
    const bool grows = steps++ / 40 % 2 == 0;
    for (int change = 0; change < 150; ++change) {
      if (grows) {
        add(end++);
      } else {
        remove(--end);
      }
    }
  } while (cursor != 0);
  for (std::size_t number = 0; number < staying; ++number)
    ASSERT_TRUE(met.contains(std::to_string(number))) << number;
}

TEST_F(Tables, RandomPicksAreFair) {
  constexpr std::size_t count = 2300;
  constexpr int picks_each = 100;
  for (std::size_t number = 0; number < count; ++number) add(number);
  Random source(7);
  std::map<const Node*, int> picks;
  for (std::size_t pick = 0; pick < count * picks_each; ++pick) ++picks[table.random(source)];
  double chi_squared = 0;
  for (const auto& [node, times] : picks)
    chi_squared += (times - picks_each) * (times - picks_each) / double{picks_each};
  EXPECT_EQ(picks.size(), count);
  EXPECT_LT(chi_squared, 1.15 * count);
}

TEST_F(Tables, DueTimesSurviveSplitsAndMerges) {
  add(0);
  table.note_due(table.hash("0"), Due(6, true));
  const auto is_found_by = [&](Tick now) {
    bool found = false;
    for (auto bucket = table.next_due(0, now); bucket;) {
      const Cursor next = table.scan(*bucket, [&](const Node& node) { found |= node.name == "0"; });
      bucket = next == 0 ? std::nullopt : table.next_due(next, now);
    }
    return found;
  };
  for (std::size_t number = 1; number < 10'000; ++number) add(number);
  EXPECT_FALSE(is_found_by(5));
  EXPECT_TRUE(is_found_by(6));
  for (std::size_t number = 1; number < 10'000; ++number) remove(number);
  EXPECT_TRUE(is_found_by(6));
}

TEST_F(Tables, OneThatHasMadeRoomKeepsItsNodesAndGrowsNoMore) {
  for (std::size_t number = 0; number < 100; ++number) add(number);
  for (std::optional<Cursor> cursor = 0; cursor;) cursor = table.make_room(*cursor, 25'000);
  const std::size_t memory = table.memory();
  EXPECT_LT(memory, 25'000U * 16);
  for (std::size_t number = 0; number < 25'000; ++number) add(number);
  EXPECT_EQ(table.memory(), memory);
  for (std::size_t number = 0; number < 25'000; ++number) remove(number);
  EXPECT_EQ(table.memory(), 0U);
}

}  // namespace
}  // namespace aerie::store

#include "store/types/array/tree.h"

#include <gtest/gtest.h>

#include "store/types/array/array.h"
#include "store/types/array/shape.h"
#include "tests/store/types/array/model.h"
#include "tests/store/types/upkeep.h"

namespace aerie::store::arrays {
namespace {

class ArrayTree : public testing::Test {
 protected:
  ArrayTree() {
    reclaim_all();
    used_before_ = heap::used();
  }
  std::size_t used() const {
    reclaim_all();
    return heap::used() - used_before_;
  }
  void expect_same(const Model& model) {
    ASSERT_TRUE(listing_of(tree) == listing_of(model));
    EXPECT_EQ(tree.count(), model.size());
    EXPECT_EQ(tree.length(), model.empty() ? 0 : model.rbegin()->first + 1);
    EXPECT_EQ(tree.memory(), used());
  }

  ArrayObject object;
  Tree& tree = object.elements;

 private:
  std::size_t used_before_;
};

TEST_F(ArrayTree, EveryTextComesBackAsItWas) {
  const auto size_in_heap = [](const std::string& text) {
    const Cell cell = Cell::of(text);
    TextBuffer buffer;
    EXPECT_TRUE(cell);
    EXPECT_EQ(cell.text(buffer), text);
    const std::size_t memory = cell.memory();
    cell.release();
    return memory;
  };
  for (const char* text : {"", "0", "-0", "007", "+1", "0.0", "-0.0", "1.", ".5", "-.5", "00.5", "1.2.3", "-",
                           "seven!!", "-12.500", "2305843009213693951", "-2305843009213693952",
                           "7205759403792793.5", "0.0000000000000000000000000000001"})
    EXPECT_EQ(size_in_heap(text), 0U) << text;
  for (const char* text : {"eight!!!", "2305843009213693952", "-9223372036854775808", "7205759403792793.6",
                           "0.00000000000000000000000000000001", "01234.567", "12345678."})
    EXPECT_GT(size_in_heap(text), 0U) << text;
  for (const std::size_t length : {126, 127, 128, 70'000})
    EXPECT_GT(size_in_heap(std::string(length, '\0')), length);
  EXPECT_EQ(used(), 0U);
}

TEST_F(ArrayTree, ItAgreesWithAMapAtEveryDensity) {
  for (const Index spread : {Index{1}, Index{3}, Index{1000}, Index{1} << 50}) {
    Changer changer{tree, 8000, spread, test::Random(spread)};
    for (int round = 0; round < 6; ++round) {
      for (int step = 0; step < 800; ++step) {
        changer.change();
        const Index index = changer.random_index() + changer.random.below(2);
        const Cell cell = tree.find(index);
        ASSERT_EQ(static_cast<bool>(cell), changer.model.contains(index));
        TextBuffer buffer;
        ASSERT_TRUE(!cell || cell.text(buffer) == changer.model[index]);
      }
      expect_same(changer.model);
      const Index low = changer.random_index();
      const Index high = low + 700 * spread;
      Listing expected(changer.model.lower_bound(low), changer.model.upper_bound(high));
      EXPECT_TRUE(listing_of(tree, low, high) == expected);
      std::reverse(expected.begin(), expected.end());
      EXPECT_TRUE(listing_of(tree, high, low) == expected);
    }
    changer.erase(0, max_index);
    expect_same({});
  }
}

TEST_F(ArrayTree, ADeepTreeShrinksAsItIsThinnedOut) {
  Changer changer{tree, 50'000, 2, test::Random(1)};
  changer.fill();
  ASSERT_EQ(tree.root()->height, 2);
  changer.erase(10'000, 50'000);
  for (Index low = 0; low < 100'000; low += 200) changer.erase(low + 1, low + 199);
  expect_same(changer.model);
  EXPECT_EQ(tree.root()->height, 1);
  EXPECT_LT(tree.memory(), 50 * tree.count());
  changer.erase(1, max_index);
  EXPECT_TRUE(tree.root()->is_leaf());
  expect_same(changer.model);
}

TEST_F(ArrayTree, LeavesEndUpDenseAndFullInAnyOrderOfFilling) {
  constexpr Index count = 4096;
  // Upwards, downwards and scattered.
  for (const Index stride : {Index{1}, count - 1, Index{1531}}) {
    for (Index step = 1; step <= count; ++step) tree.set(step * stride % count, "seven!!");
    EXPECT_LT(tree.memory(), 10 * count) << stride;
    EXPECT_EQ(Shape(tree, Shape::Detail::leaves).dense.elements, count) << stride;
    tree.erase(0, max_index);
  }
}

TEST_F(ArrayTree, ACopyIsDeepAndIsFreedInSlices) {
  Changer changer{tree, 20'000, 1, test::Random(2)};
  changer.fill();
  const Listing before = listing_of(tree);
  Tree copy(tree);
  EXPECT_EQ(used(), 2 * copy.memory());
  for (int step = 0; step < 300; ++step) changer.change();
  EXPECT_TRUE(listing_of(copy) == before);
  int slices = 1;
  while (copy.dispose_some()) ++slices;
  EXPECT_GT(slices, 10);
  expect_same(changer.model);
}

TEST_F(ArrayTree, CompactionMovesNodesAndTexts) {
  Changer changer{tree, 20'000, 7, test::Random(3)};
  changer.fill();
  for (Index index = 0; index < 40; ++index) tree.set(index, changer.model[index] = std::string(9000, 'x'));
  const auto places = [&] {
    std::vector<std::uint64_t> all{reinterpret_cast<std::uintptr_t>(tree.root())};
    tree.walk(0, max_index, [&](Index index, Cell cell) {
      all.push_back(cell.has_block() ? cell.bits() : reinterpret_cast<std::uintptr_t>(&tree.leaf_for(index)));
      return true;
    });
    return all;
  };
  const std::vector<std::uint64_t> before = places();
  EXPECT_GT(relocate_all(object), 50);
  EXPECT_TRUE(std::ranges::equal(places(), before, std::not_equal_to()));
  expect_same(changer.model);
}

}  // namespace
}  // namespace aerie::store::arrays

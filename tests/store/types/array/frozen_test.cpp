#include "store/types/array/frozen.h"

#include <gtest/gtest.h>

#include <memory>
#include <optional>

#include "store/rdb/codec.h"
#include "tests/store/types/array/model.h"
#include "tests/store/types/upkeep.h"

namespace aerie::store::arrays {
namespace {

class FrozenArrays : public testing::Test {
 protected:
  void SetUp() override {
    reclaim_all();
    used_before_ = heap::used();
    value.emplace(Type::array);
  }
  void TearDown() override {
    value.reset();
    reclaim_all();
    EXPECT_EQ(heap::used(), used_before_);
    EXPECT_EQ(held_by_frozen_views.total(), 0U);
  }

  ArrayObject& object() { return value->object<ArrayObject>(); }
  std::string saved_at_once() {
    rdb::Buffer out;
    rdb::array_codec.write(out, *value, options_);
    return std::string(out.view());
  }
  template <class Between>
  std::string saved_in_slices(Between between_slices) {
    const auto writer = rdb::FrozenWriter::freeze(value->entry(), options_);
    rdb::Buffer out;
    for (between_slices(); !writer->write_some(out);) between_slices();
    return std::string(out.view());
  }

  std::optional<OwnedValue> value;

 private:
  const rdb::WriteOptions options_{rdb::Format::redis_8_8, rdb::Compression::off, nullptr};
  std::size_t used_before_ = 0;
};

TEST_F(FrozenArrays, ChangesBetweenSlicesAreNotSaved) {
  Changer changer{object().elements, 24'000, 5, test::Random(1)};
  changer.fill();
  for (int snapshot = 0; snapshot < 3; ++snapshot) {
    const std::string expected = saved_at_once();
    int slices = 0;
    EXPECT_TRUE(expected == saved_in_slices([&] {
                  for (int step = 0; step < 20; ++step) changer.change();
                  ++object().cursor;
                  ++slices;
                }));
    EXPECT_GT(slices, 10);
    EXPECT_TRUE(listing_of(object().elements) == listing_of(changer.model));
  }
}

TEST_F(FrozenArrays, TheViewOutlivesANewRingAndTheKey) {
  Changer changer{object().elements, 24'000, 1, test::Random(2)};
  changer.fill();
  const std::string expected = saved_at_once();
  int slices = 0;
  EXPECT_TRUE(expected == saved_in_slices([&] {
                const std::string_view text = "the newest of all";
                if (++slices < 5) changer.change();
                if (slices == 5) Array(*value, {}).insert_in_ring(100, {&text, 1});
                if (slices == 8) value.reset();
                reclaim_some();
              }));
  EXPECT_GT(slices, 8);
}

TEST_F(FrozenArrays, OnlyWhatChangesBeforeItIsReadIsKept) {
  Tree& tree = object().elements;
  for (Index index = 0; index < 30'000; ++index) tree.set(index, "a rather long text");
  FrozenArray view(object());
  tree.set(20'000, "changed");
  EXPECT_GT(held_by_frozen_views.changed, 0U);
  EXPECT_LT(held_by_frozen_views.changed, 8000U);
  tree.erase(25'000, 29'000);
  EXPECT_GT(held_by_frozen_views.deleted, 50'000U);

  TextBuffer buffer;
  for (Index index = 0; index < 24'000; ++index)
    ASSERT_EQ(view.next()->cell.text(buffer), "a rather long text");
  const std::size_t used = heap::used();
  tree.set(100, "another long text!");
  EXPECT_EQ(heap::used(), used);
}

TEST_F(FrozenArrays, TheArrayGoesOnChangingWhileAnUnfinishedViewIsFreed) {
  Changer changer{object().elements, 24'000, 1, test::Random(3)};
  changer.fill();
  FrozenArray view(object());
  for (int step = 0; step < 500; ++step) {
    changer.change();
    view.next();
  }
  while (view.dispose_some()) changer.change();
  EXPECT_FALSE(object().is_frozen());
  for (int step = 0; step < 500; ++step) changer.change();
  EXPECT_TRUE(listing_of(object().elements) == listing_of(changer.model));
}

}  // namespace
}  // namespace aerie::store::arrays

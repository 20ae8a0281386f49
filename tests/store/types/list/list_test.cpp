#include "store/types/list/list.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <vector>

#include "store/memory/upkeep.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

using Model = std::deque<std::string>;

Model content(const List& list, End from, std::size_t skip, std::size_t count) {
  Model items;
  Digits digits;
  list.walk(from, skip, count, [&](const ListItem& item) {
    if (from == End::front) {
      items.emplace_back(item.text(digits));
    } else {
      items.emplace_front(item.text(digits));
    }
    return true;
  });
  return items;
}

// The parameters are list-max-listpack-size and list-compress-depth.
class ListModel : public testing::TestWithParam<std::pair<int, std::size_t>> {
 protected:
  std::string any_item() {
    constexpr std::array<std::size_t, 8> edges{0, 245, 246, 300, 4000, 9000, 65535, 65536};
    if (random_.one_in(60)) return std::string(random_.pick(edges), 'x');
    if (random_.one_in(4))
      return std::to_string(static_cast<std::int64_t>(random_.next()) >> random_.below(64));
    if (random_.one_in(2)) return std::string(random_.below(6), '0');
    if (limits_.list_compress_depth > 0 && !random_.one_in(4)) return std::string(random_.below(120), 'c');
    return random_.bytes(random_.below(120));
  }
  End any_end() { return random_.one_in(2) ? End::front : End::back; }
  Model::iterator model_at(std::size_t index) { return model_.begin() + static_cast<std::ptrdiff_t>(index); }

  void grow(List list) {
    const std::string item = any_item();
    if (random_.one_in(3)) {
      const std::size_t index = random_.below(model_.size() + 1);
      list.insert(index, item);
      model_.insert(model_at(index), item);
    } else {
      const End side = any_end();
      list.push(side, item);
      if (side == End::front) {
        model_.push_front(item);
      } else {
        model_.push_back(item);
      }
    }
  }

  void shrink(List list) {
    const End side = any_end();
    if (side == End::back) std::ranges::reverse(model_);
    if (random_.one_in(2)) {
      const std::size_t count = random_.one_in(40) ? random_.below(model_.size() + 1) : 1;
      list.drop(side, count);
      model_.erase(model_.begin(), model_at(count));
    } else {
      const std::string item = random_.pick(model_);
      const std::size_t maximum = random_.one_in(10) ? SIZE_MAX : 1 + random_.below(3);
      std::size_t matches = 0;
      const std::size_t removed =
          std::erase_if(model_, [&](const std::string& one) { return one == item && matches++ < maximum; });
      EXPECT_EQ(list.remove(item, side, maximum), removed);
    }
    if (side == End::back) std::ranges::reverse(model_);
  }

  void rearrange(List list) {
    if (random_.one_in(2)) {
      const std::size_t index = random_.below(model_.size());
      list.set(index, model_[index] = any_item());
    } else {
      const End side = any_end();
      list.rotate(side);
      std::rotate(model_.begin(), model_at(side == End::front ? 1 : model_.size() - 1), model_.end());
    }
  }

  void check_a_part(const List& list) {
    const std::size_t first = random_.below(model_.size());
    const std::size_t count = std::min(model_.size() - first, random_.below(12));
    const Model part(model_at(first), model_at(first + count));
    ASSERT_EQ(content(list, End::front, first, count), part);
    ASSERT_EQ(content(list, End::back, model_.size() - first - count, count), part);
    ASSERT_EQ(list.find(model_[first]), std::ranges::find(model_, model_[first]) - model_.begin());
  }

  void step(List list, bool is_growing) {
    if (model_.empty() || random_.below(10) < (is_growing ? 8U : 2U)) return grow(list);
    if (random_.one_in(3)) {
      rearrange(list);
    } else {
      shrink(list);
    }
  }

  test::Random random_{static_cast<std::uint64_t>(GetParam().first)};
  EncodingLimits limits_{.list_max_listpack_size = GetParam().first,
                         .list_compress_depth = GetParam().second};
  Model model_;
};

TEST_P(ListModel, AgreesWithADequeAcrossEncodings) {
  reclaim_all();
  const std::size_t used_before = heap::used();
  int conversions = 0;
  {
    OwnedValue value(Type::list);
    for (int round = 0; round < 8000; ++round) {
      const List list(value, limits_);
      const bool was_object = value.is_object();
      step(list, round / 800 % 2 == 0);
      conversions += value.is_object() != was_object;
      ASSERT_EQ(list.size(), model_.size()) << round;
      ASSERT_EQ(value.is_empty_collection(), model_.empty());
      if (!model_.empty()) {
        ASSERT_NO_FATAL_FAILURE(check_a_part(list)) << round;
      }
      if (round % 100 != 0) continue;
      if (random_.one_in(3)) value = OwnedValue::copy_of(value);
      if (value.is_object()) relocate_all(value.object<Collection>());
      ASSERT_EQ(content(list, any_end(), 0, model_.size()), model_) << round;
      reclaim_all();
      ASSERT_EQ(heap::used() - used_before, value.entry().memory());
    }
  }
  reclaim_all();
  EXPECT_EQ(heap::used(), used_before);
  // With chunks of one item, nothing is ever down to half of one.
  EXPECT_GE(conversions, GetParam().first == 0 ? 1 : 3);
}

INSTANTIATE_TEST_SUITE_P(
    Limits, ListModel,
    testing::ValuesIn(std::vector<std::pair<int, std::size_t>>{
        {-5, 0}, {-2, 0}, {-1, 0}, {0, 0}, {2, 0}, {5, 0}, {128, 0}, {-1, 1}, {5, 1}, {2, 3}}));

TEST(CompressedList, KeepsOnlyItsEndsPlainThroughEveryKindOfChange) {
  const EncodingLimits limits{.list_compress_depth = 2};
  OwnedValue value(Type::list);
  List list(value, limits);
  const auto line = [](int number) {
    return "GET /index.html 200 from a browser, request " + std::to_string(number);
  };
  const auto plain_chunks = [&] {
    std::vector<std::ptrdiff_t> places;
    const ChunkRing& chunks = value.object<ListDeque>().chunks();
    for (std::size_t at = 0; at < chunks.size(); ++at) {
      if (!chunks[at].is_compressed())
        places.push_back(static_cast<std::ptrdiff_t>(2 * at < chunks.size() ? at : at - chunks.size()));
    }
    return places;
  };
  const std::vector<std::ptrdiff_t> ends{0, 1, -2, -1};
  for (int number = 0; number < 20'000; ++number)
    list.push(number % 2 == 0 ? End::front : End::back, line(number % 5000));
  EXPECT_EQ(plain_chunks(), ends);
  EXPECT_LT(value.entry().memory(), 20'000 * line(0).size() / 8);
  list.drop(End::front, 3000);
  for (int count = 0; count < 1000; ++count) list.drop(End::back, 1);
  EXPECT_EQ(plain_chunks(), ends);
  list.set(8000, "changed");
  for (int count = 0; count < 500; ++count) list.insert(5, line(count));
  EXPECT_GT(list.remove(line(2500), End::back, SIZE_MAX), 1);
  EXPECT_EQ(plain_chunks(), ends);
  EXPECT_TRUE(list.find("changed"));
}

TEST(CompressedList, RemovingItemsAfterAChangeOfDepthDoesNotExpandIt) {
  for (const std::size_t depth : {0, 1, 10'000}) {
    EncodingLimits limits{.list_compress_depth = 1};
    OwnedValue value(Type::list);
    for (int number = 0; number < 60'000; ++number)
      List(value, limits).push(End::back, std::string(200, number % 3 == 0 ? 'k' : 'x'));
    const std::size_t before = value.entry().memory();
    limits.list_compress_depth = depth;
    heap::take_peak();
    const std::size_t used = heap::used();
    EXPECT_EQ(List(value, limits).remove(std::string(200, 'x'), End::front, SIZE_MAX), 40'000U);
    EXPECT_LT(value.entry().memory(), before + 200'000) << depth;
    EXPECT_LT(heap::take_peak(), used + 300'000) << depth;
  }
}

class BigList : public testing::Test {
 protected:
  static constexpr std::size_t count = 200'000;
  static std::string item(std::size_t number) { return "job:" + std::to_string(100'000'000'000 + number); }

  BigList() {
    reclaim_all();
    for (std::size_t i = 0; i < count; ++i) list_.push(End::back, item(i));
  }

  EncodingLimits limits_;
  OwnedValue value_{Type::list};
  List list_{value_, limits_};
  TextBuffer room_;
};

TEST_F(BigList, SpendsLittleMoreThanAByteOnEachItem) { EXPECT_LT(value_.entry().memory(), count * 173 / 10); }

TEST_F(BigList, GivesBackTheRoomOfRemovedItems) {
  for (std::size_t i = 0; i < 20'000; ++i) {
    if (i % 10 != 0) list_.set(i, "gone");
  }
  list_.drop(End::back, count - 20'000);
  EXPECT_EQ(list_.remove("gone", End::front, SIZE_MAX), 18'000U);
  EXPECT_LT(value_.entry().memory(), 2000U * 20);
}

TEST_F(BigList, AnItemThatComesAndGoesSplitsAFullChunkOnlyOnce) {
  const ChunkRing& chunks = value_.object<ListDeque>().chunks();
  const std::string visitor(100, 'x');
  list_.insert(5, visitor);
  const std::size_t split = chunks.size();
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(list_.remove(visitor, End::front, 1), 1U);
    EXPECT_EQ(chunks.size(), split);
    list_.insert(5, visitor);
    EXPECT_EQ(chunks.size(), split);
  }
}

TEST_F(BigList, IsMovedInSteps) {
  const char* before = list_.at(End::back, 0, room_).data();
  EXPECT_GT(relocate_all(value_.object<Collection>()), 10);
  EXPECT_NE(list_.at(End::back, 0, room_).data(), before);
  for (std::size_t i = 0; i < count; i += 997) ASSERT_EQ(list_.at(End::front, i, room_), item(i));
}

TEST_F(BigList, WhatIsTrimmedOffIsFreedInSteps) {
  const std::size_t used = heap::used();
  list_.drop(End::front, count - 1);
  EXPECT_EQ(list_.at(End::front, 0, room_), item(count - 1));
  EXPECT_EQ(value_.encoding(), "listpack");
  EXPECT_EQ(reclaim_counts().pending, 1U);
  reclaim_all();
  EXPECT_LT(heap::used(), used - count * 17);
}

}  // namespace
}  // namespace aerie::store

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "store/rdb/codec.h"
#include "store/rdb/payload.h"
#include "store/types/json/containers.h"
#include "tests/store/types/json/documents.h"
#include "tests/store/types/json/model.h"
#include "tests/store/types/upkeep.h"

namespace aerie::store::json {
namespace {

class JsonModel : public testing::TestWithParam<int> {
 protected:
  JsonModel() { reclaim_all(); }

  Document& document() { return value_->object<Document>(); }
  void start(std::size_t size) {
    model_ = {Kind::array};
    for (int count = 0; count < 4; ++count) model_.items.push_back(maker_.make(size / 4));
    value_ = make_document(model_.text());
  }

  // Makes one change to a container, and the same to the model.
  void change_somewhere(Revision& revision) {
    std::vector<std::uint32_t> location;
    Model* model = &model_;
    while (!model->items.empty() && (location.empty() || !random_.one_in(3))) {
      const std::size_t index = random_.below(model->items.size());
      if (!model->items[index].is_container()) break;
      location.push_back(static_cast<std::uint32_t>(model->kind == Kind::array ? index : 2 * index + 1));
      model = &model->items[index];
    }
    revision.change(location, [&](Fragment& container) {
      if (model->kind == Kind::array) {
        change_array(container, *model, location.empty());
      } else {
        change_object(container, *model);
      }
    });
  }
  void change_and_commit() {
    Revision revision(document());
    for (std::size_t left = 1 + random_.below(4); left > 0; --left) change_somewhere(revision);
    document().commit(std::move(revision));
  }

  test::Random random_{static_cast<std::uint64_t>(GetParam())};
  ModelMaker maker_{random_};
  Model model_;
  std::optional<OwnedValue> value_;

 private:
  Model new_value() { return maker_.make(random_.one_in(20) ? random_.below(300) : random_.below(3)); }
  static Fragment built(const Model& model) { return parse(model.text()).fragment; }

  void replace_item(Fragment& container, Model& model, std::size_t index, std::size_t slot) {
    model.items[index] = new_value();
    change_slot(container, slot, [&](Fragment& old) { old = built(model.items[index]); });
  }

  void change_array(Fragment& array, Model& model, bool must_grow) {
    const std::size_t length = model.items.size();
    const std::size_t index = random_.below(length + 1);
    const auto position = model.items.begin() + static_cast<std::ptrdiff_t>(index);
    if (index == length || must_grow || random_.one_in(2)) {
      insert_element(array, index, built(*model.items.insert(position, new_value())));
    } else if (random_.one_in(2)) {
      replace_item(array, model, index, index);
    } else {
      const std::size_t count = random_.one_in(5) ? random_.below(length - index + 1) : 1;
      model.items.erase(position, position + static_cast<std::ptrdiff_t>(count));
      erase_elements(array, index, count);
    }
  }

  void change_object(Fragment& object, Model& model) {
    if (model.items.empty() || random_.one_in(2)) {
      model.names.push_back(maker_.new_name());
      model.items.push_back(new_value());
      EXPECT_FALSE(find_member(object.ref(), model.names.back()));
      return add_member(object, Fragment::name(model.names.back()), built(model.items.back()));
    }
    const std::size_t index = random_.below(model.items.size());
    const std::size_t slot = find_member(object.ref(), model.names[index]).value().slot;
    ASSERT_EQ(slot, 2 * index + 1);
    if (random_.one_in(2)) return replace_item(object, model, index, slot);
    remove_member(object, slot);
    std::swap(model.names[index], model.names.back());
    std::swap(model.items[index], model.items.back());
    model.names.pop_back();
    model.items.pop_back();
  }
};

TEST_P(JsonModel, AgreesWithPlainContainersAndCountsItsMemory) {
  const std::size_t used_before = heap::used();
  start(GetParam() % 2 == 0 ? 20 : 8000);
  for (int round = 0; round < 10; ++round) {
    for (int step = 0; step < 60; ++step) change_and_commit();
    relocate_all(document());
    reclaim_all();
    ASSERT_EQ(heap::used() - used_before, value_->entry().memory());
    ASSERT_TRUE(text_of(*value_) == model_.text()) << "round " << round;
  }
  EXPECT_TRUE(text_of(rdb::restore_value(rdb::dump_value(*value_, true).view(), {})) == model_.text());
  value_.reset();
  reclaim_all();
  EXPECT_EQ(heap::used(), used_before);
}

TEST_P(JsonModel, ARevisionThatIsDroppedLeavesNoTrace) {
  start(3000);
  const std::string text = model_.text();
  const std::size_t used_before = heap::used();
  {
    Revision revision(document());
    for (int step = 0; step < 50; ++step) change_somewhere(revision);
    const std::vector<std::uint32_t> first{0};
    EXPECT_THROW(revision.change(first, [](Fragment&) { throw std::bad_alloc(); }), std::bad_alloc);
  }
  reclaim_all();
  EXPECT_EQ(heap::used(), used_before);
  EXPECT_TRUE(text_of(*value_) == text);
}

TEST_P(JsonModel, ACopySharesNothing) {
  start(3000);
  const std::string text = model_.text();
  const std::size_t used_before = heap::used();
  const OwnedValue copy = OwnedValue::copy_of(*value_);
  EXPECT_EQ(heap::used() - used_before, copy.entry().memory());
  for (int step = 0; step < 20; ++step) change_and_commit();
  EXPECT_TRUE(text_of(copy) == text);
}

TEST_P(JsonModel, ASnapshotHasTheDocumentOfItsInstant) {
  const std::size_t used_before = heap::used();
  start(30000);
  const rdb::WriteOptions options{.compression = rdb::Compression::off};
  rdb::Buffer expected;
  rdb::write_value(expected, *value_, options);

  auto writer = rdb::FrozenWriter::freeze(value_->entry(), options);
  ASSERT_TRUE(writer);
  rdb::Buffer written;
  int slices = 1;
  for (; !writer->write_some(written); ++slices) {
    if (GetParam() % 2 == 0 && slices == 6) value_.reset();
    for (int step = 0; step < 5 && value_; ++step) change_and_commit();
    reclaim_all();
    if (value_) {
      ASSERT_EQ(heap::used() - used_before, value_->entry().memory() + held_by_frozen_views.total());
    }
  }
  EXPECT_GT(slices, 8);
  EXPECT_TRUE(written.view() == expected.view());
  EXPECT_TRUE(!value_ || text_of(*value_) == model_.text());
  writer.reset();
  value_.reset();
  reclaim_all();
  EXPECT_EQ(held_by_frozen_views.total(), 0U);
  EXPECT_EQ(heap::used(), used_before);
}

INSTANTIATE_TEST_SUITE_P(Seeds, JsonModel, testing::Range(1, 5));

class BigJson : public testing::Test {
 protected:
  BigJson() { reclaim_all(); }
  Document& document() { return value_.object<Document>(); }

  OwnedValue value_ = make_document(array_text(200'000, [](int index) { return std::to_string(index); }));
};

TEST_F(BigJson, AChangeCopiesOnlyAFewNodes) {
  const FrozenDocument view(document());
  EXPECT_FALSE(document().try_overwrite(slot_at(document().root(), 1), Fragment::null().ref()));
  Revision revision(document());
  revision.change({}, [](Fragment& array) { insert_element(array, 123'456, Fragment::null()); });
  document().commit(std::move(revision));
  EXPECT_LT(held_by_frozen_views.total(), 4096U);
  EXPECT_EQ(text_of(slot_at(view.root(), 123'456)), "123456");
  EXPECT_EQ(text_of(slot_at(document().root(), 123'456)), "null");
}

TEST_F(BigJson, WhatAChangeRemovesIsFreedInSteps) {
  const std::size_t used_before = heap::used();
  const std::size_t memory_before = document().memory();
  Revision revision(document());
  revision.change({}, [](Fragment& array) { erase_elements(array, 1, 199'998); });
  document().commit(std::move(revision));
  EXPECT_EQ(text_of(value_), "[0,199999]");
  EXPECT_EQ(reclaim_counts().pending, 1U);
  relocate_all(document());
  reclaim_all();
  EXPECT_EQ(used_before - heap::used(), memory_before - document().memory());
}

TEST_F(BigJson, ErasingARangeKeepsExactlyTheRest) {
  for (const std::size_t first : {0, 1, 127, 128, 5000}) {
    for (const std::size_t end : {5001, 8192, 150'000, 199'999}) {
      Fragment array = Fragment::share(document().root());
      erase_elements(array, first, end - first);
      ASSERT_EQ(array.ref().length(), 200'000 - (end - first));
      EXPECT_EQ(text_of(slot_at(array.ref(), first)), std::to_string(end));
      EXPECT_EQ(text_of(slot_at(array.ref(), array.ref().length() - 1)), "199999");
      if (first == 0) continue;
      EXPECT_EQ(text_of(slot_at(array.ref(), first - 1)), std::to_string(first - 1));
    }
  }
}

TEST_F(BigJson, CompactionMovesEveryNodeInSteps) {
  const auto addresses = [&] {
    std::vector<const char*> found;
    for (std::size_t index = 0; index < 200'000; index += 50)
      found.push_back(slot_at(document().root(), index).data());
    return found;
  };
  const std::vector<const char*> before = addresses();
  EXPECT_GT(relocate_all(document()), 10);
  EXPECT_TRUE(std::ranges::equal(before, addresses(), std::not_equal_to()));
}

TEST(JsonNames, ThoseThatRecurAreShared) {
  const std::string text = R"({"a_recurring_name":1})";
  for (int count = 0; count < 20; ++count) parse(text);
  const BuiltValue value = parse(text);
  // Unless other tests have filled the table.
  const bool is_shared =
      shared_names.number_of("a_recurring_name", hash_name("a_recurring_name")).has_value();
  EXPECT_EQ(value.ref().size(), is_shared ? 7U : 22U);
  EXPECT_EQ(text_of(find_member(value.ref(), "a_recurring_name").value().value), "1");
}

TEST(JsonNames, TheTableIsBounded) {
  const auto names = std::make_unique<SharedNames>();
  std::size_t shared = 0;
  for (std::size_t index = 0; index < SharedNames::capacity + 100; ++index) {
    const std::string name = "name" + std::to_string(index);
    std::optional<std::size_t> number;
    for (int count = 0; count < 8; ++count) number = names->number_of(name, hash_name(name));
    if (!number) continue;
    ++shared;
    ASSERT_EQ((*names)[*number], name);
  }
  EXPECT_EQ(shared, SharedNames::capacity);
}

}  // namespace
}  // namespace aerie::store::json

#include <gtest/gtest.h>

#include <optional>

#include "store/rdb/value_reader.h"
#include "store/types/vset/rdb_layout.h"
#include "tests/store/types/upkeep.h"
#include "tests/store/types/vset/sets.h"

namespace aerie::store::vset {
namespace {

std::string written_whole(const Value& value) {
  rdb::Buffer out;
  rdb::vset_codec.write(out, value, {});
  return std::string(out.view());
}

// Its attributes are long, so that it takes many slices.
OwnedValue make_big_set(test::Random& random) {
  OwnedValue value(Type::vset);
  object_of(value).configure(Space(Quantization::q8, 8), 4, Projection(2000, 8));
  for (int index = 0; index < 300; ++index)
    object_of(value).put("name" + std::to_string(index), random_vector(random, 8), random.bytes(1000), 8);
  return value;
}

TEST(VectorSetRdb, AFrozenViewShowsItsInstantWhateverHappens) {
  for (const bool is_deleted : {false, true}) {
    reclaim_all();
    const std::size_t used_before = heap::used();
    {
      test::Random random(1);
      std::optional<OwnedValue> value = make_big_set(random);
      const std::string expected = written_whole(*value);
      const auto writer = rdb::FrozenWriter::freeze(value->entry(), {});
      ASSERT_TRUE(writer);
      rdb::Buffer out;
      int slices = 0;
      do {
        for (int step = 0; value && step < 40; ++step) change_at_random(object_of(*value), random, 330);
        if (++slices == 5 && is_deleted) value.reset();
      } while (!writer->write_some(out));
      EXPECT_GT(slices, 8);
      EXPECT_TRUE(out.view() == expected);
    }
    reclaim_all();
    EXPECT_EQ(heap::used(), used_before);
    EXPECT_EQ(held_by_frozen_views.total(), 0U);
  }
}

TEST(VectorSetRdb, AFrozenViewKeepsOnlyWhatChanges) {
  test::Random random(2);
  OwnedValue value = make_big_set(random);
  const auto writer = rdb::FrozenWriter::freeze(value.entry(), {});
  object_of(value).put("new", random_vector(random, 8), "", 8);
  EXPECT_GT(held_by_frozen_views.total(), 0U);
  EXPECT_LT(held_by_frozen_views.total(), 1000U);
}

TEST(VectorSetRdb, SetsLoadInSlicesOneAfterAnother) {
  test::Random random(3);
  const std::string bytes = written_whole(make_big_set(random));
  const std::string twice = bytes + bytes;
  rdb::Input in(twice);
  const EncodingLimits limits;
  rdb::AnyValueReader reader(in, limits);
  for (int round = 0; round < 2; ++round) {
    reader.start(rdb::Code::module, 0);
    int slices = 1;
    while (!reader.read_some()) ++slices;
    EXPECT_GT(slices, 8);
    EXPECT_TRUE(written_whole(reader.value()) == bytes);
  }
}

struct SavedNode {
  std::string name;
  // Without the last, which is the scale.
  std::vector<std::uint64_t> integers;
  std::string vector = "x";
};

// Empty if a set of these nodes, of one dimension under Q8, is loaded.
std::string refusal_of(const std::vector<SavedNode>& nodes, std::vector<std::uint64_t> head = {}) {
  if (head.empty()) head = {1, nodes.size(), 1 | 16 << 8, 0};
  rdb::Buffer payload;
  rdb::Output out(payload);
  rdb::FieldWriter fields(out);
  out.raw(rdb::Code::module);
  fields.begin(layout::module_id);
  for (const std::uint64_t number : head) fields.unsigned_integer(number);
  for (const SavedNode& node : nodes) {
    fields.text(node.name);
    fields.text(node.vector);
    fields.unsigned_integer(node.integers.size() + 1);
    for (const std::uint64_t number : node.integers) fields.unsigned_integer(number);
    fields.unsigned_integer(0);
  }
  fields.end();
  out.raw(std::uint16_t{10});
  out.raw(std::uint64_t{0});
  try {
    rdb::restore_value(payload.view(), {});
    return "";
  } catch (const rdb::FormatError& error) {
    return error.what();
  }
}

#define EXPECT_REFUSED(part, ...) EXPECT_NE(refusal_of(__VA_ARGS__).find(part), std::string::npos)

TEST(VectorSetRdb, NodesOfBothVersionsLoadWithAnyIds) {
  constexpr std::uint64_t version_1 = 1 << 24;
  EXPECT_EQ(refusal_of({{"a", {UINT64_MAX, 0, 1, 32, 0}}, {"b", {0, version_1, 1, 32, UINT64_MAX, 0}}}), "");
}

TEST(VectorSetRdb, UnsoundLinksAreRefused) {
  const SavedNode lone{"b", {2, 0, 0, 32}};
  const SavedNode linked{"b", {2, 0, 1, 32, 1}};
  EXPECT_REFUSED("link", {{"a", {1, 0, 1, 32, 2}}, lone});
  EXPECT_REFUSED("link", {lone, {"a", {1, 0, 1, 32, 2}}});
  EXPECT_REFUSED("link", {{"a", {1, 0, 1, 32, 1}}});
  EXPECT_REFUSED("link", {{"a", {1, 0, 1, 32, 3}}, lone});
  EXPECT_REFUSED("link", {{"a", {1, 0, 2, 32, 2, 2}}, linked});
  EXPECT_REFUSED("link", {linked, {"a", {1, 1, 0, 32, 1, 16, 2}}});
}

TEST(VectorSetRdb, DamagedNodesAndSettingsAreRefused) {
  const SavedNode node{"a", {1, 0, 0, 32}};
  EXPECT_REFUSED("twice", {node, {"a", {2, 0, 0, 32}}});
  EXPECT_REFUSED("same ID", {node, {"b", {1, 0, 0, 32}}});
  EXPECT_REFUSED("dimensions", {{"a", {1, 0, 0, 32}, "xy"}});
  EXPECT_REFUSED("node", {{"a", {1, 17, 0, 32}}});
  EXPECT_REFUSED("node", {{"a", {1, 0, 0, 32, 0}}});
  EXPECT_REFUSED("node", {{"a", {1, 0, UINT32_MAX, UINT32_MAX}}});
  EXPECT_REFUSED("dimensions", {node}, {0, 1, 1, 0});
  EXPECT_REFUSED("settings", {node}, {1, 1, 3, 0});
  EXPECT_REFUSED("too big", {node}, {65536, 1, 1, 1, 65536});
  EXPECT_REFUSED("damaged", {node}, {1, UINT32_MAX, 1, 0});
  EXPECT_REFUSED("empty", {});
}

}  // namespace
}  // namespace aerie::store::vset

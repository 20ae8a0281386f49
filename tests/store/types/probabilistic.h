#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "store/keyspace/type_descriptor.h"
#include "store/rdb/value_reader.h"
#include "tests/store/rdb/memory_source.h"
#include "tests/store/types/upkeep.h"

// What holds for each of the filters and sketches.
namespace aerie::store {

template <class Object, class Parameters>
OwnedValue make_value(const Parameters& parameters) {
  OwnedValue value(Object::value_type);
  value.object<Object>().init(parameters);
  return value;
}

inline std::string digest_of(const Value& value) {
  Digest digest;
  descriptor_of(value.type()).add_to_digest(value, digest);
  return digest.hex();
}

// As a snapshot has it.
inline std::string saved(const Value& value, rdb::Compression compression = rdb::Compression::on) {
  rdb::Buffer out;
  rdb::write_value(out, value, {.compression = compression});
  return std::string(out.view());
}

// Throws rdb::Damage.
inline OwnedValue loaded(std::string_view bytes, int* slices = nullptr) {
  rdb::MemorySource source(bytes);
  rdb::Input in(source, false);
  const EncodingLimits limits;
  rdb::AnyValueReader reader(in, limits);
  reader.start(rdb::Code::module, 14);
  while (!reader.read_some()) {
    if (slices) ++*slices;
  }
  EXPECT_EQ(in.offset(), bytes.size());
  return std::move(reader.value());
}

// A reload, a copy and compaction keep the content, and memory() is what the heap gets back.
inline void expect_sound_upkeep(OwnedValue value) {
  const std::string digest = digest_of(value);
  EXPECT_EQ(digest_of(loaded(saved(value, rdb::Compression::on))), digest);
  EXPECT_EQ(digest_of(loaded(saved(value, rdb::Compression::off))), digest);
  relocate_all(*value.entry().object());
  while_all_drains([&] {
    if (auto moved = value.entry().object()->relocated()) value.assign(std::move(moved));
  });
  EXPECT_EQ(digest_of(value), digest);

  const OwnedValue copy = OwnedValue::copy_of(value);
  reclaim_all();
  const std::size_t expected = heap::used() - value.entry().memory();
  { const OwnedValue gone = std::move(value); }
  reclaim_all();
  EXPECT_EQ(heap::used(), expected);
  EXPECT_EQ(digest_of(copy), digest);
}

// With `change` between any two slices, a view is saved as the value was. In the last round the value goes.
inline void expect_view_of_the_instant(const std::function<OwnedValue()>& make,
                                       const std::function<void(Value&)>& change) {
  reclaim_all();
  const std::size_t used = heap::used();
  std::optional<OwnedValue> value = make();
  for (const auto compression : {rdb::Compression::off, rdb::Compression::on}) {
    const std::string expected = saved(*value, compression);
    const auto writer = rdb::FrozenWriter::freeze(value->entry(), {.compression = compression});
    ASSERT_TRUE(writer);
    rdb::Buffer out;
    int slices = 0;
    do {
      if (++slices == 3 && compression == rdb::Compression::on) value.reset();
      if (value) change(*value);
    } while (!writer->write_some(out));
    EXPECT_GT(slices, 3);
    EXPECT_TRUE(out.view() == expected);
  }
  reclaim_all();
  EXPECT_EQ(heap::used(), used);
  EXPECT_EQ(held_by_frozen_views.total(), 0U);
}

// No beginning of a saved value loads, and none leaves memory behind.
inline void expect_refusal_when_cut_short(const Value& value) {
  const std::string bytes = saved(value);
  reclaim_all();
  const std::size_t used = heap::used();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(loaded(std::string_view(bytes).substr(0, size)), rdb::Damage) << size;
  reclaim_all();
  EXPECT_EQ(heap::used(), used);
}

}  // namespace aerie::store

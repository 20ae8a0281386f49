#include "store/keyspace/flat_arrays.h"

#include <gtest/gtest.h>

#include <cstring>
#include <string>

#include "store/rdb/flat_reader.h"
#include "store/rdb/module_fields.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

TEST(FlatArrays, StartAsZerosEvenInMemoryThatWasInUse) {
  for (const std::size_t size : {1U, 100U, 70'000U, 1'000'001U, 5'000'000U}) {
    FlatArrays arrays;
    arrays.push_back(size);
    std::memset(arrays.fill(0, 0, size), 'x', size);
    arrays.pop_back();
    arrays.push_back(size);
    EXPECT_TRUE(arrays[0] == std::string(size, '\0')) << size;
  }
}

TEST(FlatArrays, KeepTheirBytesWhileTheyEarnHugePages) {
  test::Random random(1);
  std::string model(7'000'000, '\0');
  FlatArrays arrays;
  arrays.push_back(model.size());
  for (int edit = 0; edit < 30'000; ++edit) {
    const std::size_t offset = random.below(model.size());
    *arrays.edit(0, offset, 1) = model[offset] = static_cast<char>(random.next());
  }
  EXPECT_TRUE(arrays[0] == model);
}

// A text field that is compressed as one run, as Redis writes it.
std::string compressed_field(std::string_view bytes, std::size_t claimed_size) {
  rdb::Buffer compressed;
  rdb::append_compressed(compressed, bytes, bytes.size());
  rdb::Buffer field;
  rdb::Output out(field);
  rdb::FieldWriter(out).tagged(rdb::FieldTag::text).raw(rdb::mark::compressed);
  out.length(compressed.size());
  out.length(claimed_size);
  field.append(compressed.view());
  return std::string(field.view());
}

std::string read_field(std::string_view field, std::size_t size, int& slices) {
  rdb::Input in(field);
  rdb::FlatReader reader(in);
  FlatArrays arrays;
  for (reader.start(arrays, size); !reader.is_done(); ++slices) reader.read_some(arrays);
  return std::string(arrays[0]);
}

TEST(FlatReader, ExpandsInSlices) {
  test::Random random(2);
  std::string bytes;
  while (bytes.size() < 400'000) {
    const std::string run = random.bytes(1 + random.below(40));
    for (std::size_t copies = 1 + random.below(30); copies > 0; --copies) bytes += run;
  }
  int slices = 0;
  EXPECT_TRUE(read_field(compressed_field(bytes, bytes.size()), bytes.size(), slices) == bytes);
  EXPECT_GT(slices, 10);
}

TEST(FlatReader, RefusesASizeThatTheBytesDoNotMakeUp) {
  const std::string bytes(100'000, 'a');
  int slices = 0;
  for (const std::size_t size : {bytes.size() - 1, bytes.size() + 1})
    EXPECT_THROW(read_field(compressed_field(bytes, size), size, slices), rdb::Damage);
  EXPECT_THROW(read_field(compressed_field(bytes, bytes.size()), bytes.size() + 1, slices), rdb::Damage);

  const std::string field = compressed_field(bytes, FlatArrays::max_size);
  rdb::Input in(field);
  FlatArrays arrays;
  EXPECT_THROW(rdb::FlatReader(in).start(arrays, FlatArrays::max_size), rdb::Damage);
  EXPECT_EQ(arrays.count(), 0U);
}

}  // namespace
}  // namespace aerie::store

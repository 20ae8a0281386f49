// The codec on values that commands have made.
#include <stdexcept>

#include "server/core.h"
#include "store/rdb/frozen_writer.h"
#include "tests/server/fixture.h"
#include "tests/store/rdb/memory_source.h"
#include "tests/store/rdb/whole_file.h"
#include "tests/store/types/upkeep.h"
#include "tests/support/samples.h"

namespace aerie::test {
namespace {

namespace rdb = store::rdb;
using rdb::Format;

class RdbFiles : public ServerTest {
 protected:
  RdbFiles() { store::reclaim_all(); }

  store::Database& database(int index = 0) { return core().dataset.database_to_save(index); }
  Format chosen() {
    store::reclaim_all();
    return rdb::oldest_format(core().dataset.rdb_needs());
  }
  std::string small_file() {
    for (const Sample& sample : small_samples()) sample.make(client());
    return rdb::save_whole(database(), {chosen()});
  }
  void expect_round_trip(const std::string& key, const rdb::WriteOptions& options) {
    rdb::load_whole(rdb::save_whole(database(), options), database(1));
    TestClient other = connect();
    other.run("SELECT 1");
    EXPECT_EQ(content_of(other, key), content_of(client(), key));
    EXPECT_EQ(other.call({"PEXPIRETIME", key}), call({"PEXPIRETIME", key}));
  }
};

TEST_F(RdbFiles, EveryValueComesBackFromTheOldestFormatThatHoldsIt) {
  for (const Sample& sample : all_samples()) {
    SCOPED_TRACE(sample.key);
    run("FLUSHALL");
    sample.make(client());
    call({"PEXPIRE", sample.key, "123456"});
    ASSERT_EQ(static_cast<int>(chosen()), sample.version);
    expect_round_trip(sample.key, {chosen(), rdb::compression_if(sample.key.size() % 2 == 0)});
    if (sample.version == 12) expect_round_trip(sample.key, {Format::valkey_9});
  }
}

TEST_F(RdbFiles, TheFormatFollowsTheDataBackDown) {
  run("XADD s 1-1 a b");
  run("XGROUP CREATE s g 0");
  run("XREADGROUP GROUP g ann STREAMS s >");
  run("XNACK s g FAIL IDS 1 1-1");
  run("COPY s copy");
  run("XCFGSET s IDMP-MAXSIZE 5");
  run("HSETEX h EX 100 FIELDS 1 a b");
  run("XACK s g 1-1");
  EXPECT_EQ(chosen(), Format::redis_8_8);
  run("XGROUP DESTROY copy g");
  EXPECT_EQ(chosen(), Format::redis_8_6);
  run("XCFGSET s IDMP-MAXSIZE 100");
  EXPECT_EQ(chosen(), Format::redis_7_4);
  EXPECT_EQ(rdb::format_for_valkey(core().dataset.rdb_needs()), Format::valkey_9);
  EXPECT_THROW(rdb::save_whole(database(), {Format::redis_7_2}), std::logic_error);
  run("DEL h");
  EXPECT_EQ(chosen(), Format::redis_7_2);
  rdb::load_whole(rdb::save_whole(database(), {Format::redis_7_0}), database(1));
  EXPECT_EQ(database(1).size(), 2U);
  run("FLUSHALL");
  EXPECT_EQ(chosen(), Format::redis_7_0);
}

TEST_F(RdbFiles, BigValuesAreWrittenInSlicesThatAddUpToTheWhole) {
  int big_values = 0;
  for (const Sample& sample : all_samples()) {
    // A long item or node is never cut.
    if (sample.key == "big-list" || sample.key == "stream-of-long-entries") continue;
    SCOPED_TRACE(sample.key);
    sample.make(client());
    store::KeyHandle handle(database(), sample.key);
    const rdb::WriteOptions options{Format::redis_8_8, rdb::Compression::off};
    const auto writer = rdb::FrozenWriter::freeze(handle.entry(), options);
    if (!writer) continue;
    ++big_values;
    rdb::Buffer whole;
    rdb::write_value(whole, handle, options);
    rdb::Buffer sliced;
    for (bool is_done = false; !is_done;) {
      const std::size_t before = sliced.size();
      is_done = writer->write_some(sliced);
      EXPECT_LT(sliced.size() - before, 45'000U);
    }
    EXPECT_TRUE(sliced.view() == whole.view());
  }
  EXPECT_GE(big_values, 5);
}

TEST_F(RdbFiles, SavesIdleTimesOrFrequencies) {
  const auto saved_use = [&] {
    const std::string file = rdb::save_whole(database(), {.access = &core().dataset.access_clock()});
    rdb::MemorySource source(file);
    rdb::Reader reader(source, {});
    const rdb::Record* record = &reader.next();
    while (record->kind != rdb::Record::Kind::string) record = &reader.next();
    return std::pair(record->idle, record->frequency);
  };
  run("SET k v");
  advance(70s);
  run("PING");
  EXPECT_EQ(saved_use().first, 70s);
  configure("maxmemory-policy", "allkeys-lfu");
  call({"RESTORE", "k", "0", run("DUMP k").text(), "REPLACE", "FREQ", "99"});
  EXPECT_EQ(saved_use().second, 99);
}

TEST_F(RdbFiles, ANodeOfManyEntriesWithLongFieldsIsNotTakenForABomb) {
  configure("stream-node-max-entries", "0");
  configure("stream-node-max-bytes", "0");
  for (int entry = 0; entry < 2000; ++entry) call({"XADD", "s", "*", std::string(40'000, 'f'), "v"});
  EXPECT_EQ(call({"RESTORE", "copy", "0", run("DUMP s").text()}), "OK");
}

TEST_F(RdbFiles, EveryTruncationIsRefused) {
  const std::string file = small_file();
  for (std::size_t size = 0; size < file.size(); ++size)
    ASSERT_THROW(rdb::load_whole(file.substr(0, size), database(1)), rdb::FormatError) << size;
}

TEST_F(RdbFiles, ABitFlipInAnyByteIsRefused) {
  const std::string file = small_file();
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    // One that makes an end mark before eight zeros leaves a sound file without a checksum.
    if (damaged.substr(at, 9) == '\xff' + std::string(8, '\0')) continue;
    ASSERT_THROW(rdb::load_whole(damaged, database(1)), rdb::FormatError) << at;
  }
}

TEST_F(RdbFiles, WithoutAChecksumEveryBitFlipIsRefusedOrGivesASoundValue) {
  constexpr std::size_t checksum_size = 8;
  for (const Sample& sample : small_samples()) {
    if (sample.key == "stream-of-numbers") continue;  // It would take as long as all the others.
    sample.make(client());
    std::string payload = call({"DUMP", sample.key}).text();
    payload.replace(payload.size() - checksum_size, checksum_size, checksum_size, '\0');
    for (std::size_t bit = 0; bit < 8 * (payload.size() - checksum_size); ++bit) {
      std::string damaged = payload;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      if (call({"RESTORE", "a", "0", damaged, "REPLACE"}).is_error()) continue;
      const Reply again = run("DUMP a");
      if (again.is_nil()) continue;  // Its fields have expired.
      ASSERT_EQ(call({"RESTORE", "b", "0", again.text(), "REPLACE"}), "OK") << sample.key << ' ' << bit;
      ASSERT_EQ(content_of(client(), "b"), content_of(client(), "a")) << sample.key << ' ' << bit;
    }
  }
}

}  // namespace
}  // namespace aerie::test

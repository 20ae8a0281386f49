#include "tests/fuzz/fuzzing.h"
#include "tests/store/rdb/whole_file.h"

using namespace aerie;
namespace rdb = store::rdb;

// Whatever loads can be saved, and loads again.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  while (store::reclaim_some()) continue;
  store::Keyspace keyspace(2, Time());
  try {
    rdb::load_whole(test::as_text(data, size), keyspace[0], {.verify_checksum = false});
  } catch (const rdb::FormatError& error) {
    test::require(error.offset() <= size);
    return 0;
  }
  rdb::load_whole(rdb::save_whole(keyspace[0], {rdb::oldest_format(rdb::needs_of(keyspace))}), keyspace[1]);
  test::require(keyspace[1].size() == keyspace[0].size());
  return 0;
}

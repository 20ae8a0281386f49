#include <optional>
#include <string>

#include "store/memory/reclaimer.h"
#include "store/rdb/codes.h"
#include "store/rdb/payload.h"
#include "store/types/array/array.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
namespace arrays = store::arrays;
namespace rdb = store::rdb;

namespace {

void check(const std::string& payload) {
  std::optional<store::OwnedValue> value;
  try {
    value = rdb::restore_value(payload, {});
  } catch (const rdb::FormatError&) {
    return;
  }
  const arrays::Tree& elements = value->object<store::ArrayObject>().elements;
  std::uint64_t count = 0;
  std::uint64_t length = 0;
  elements.walk(0, arrays::max_index, [&](arrays::Index index, arrays::Cell cell) {
    test::require(index >= length && elements.find(index).bits() == cell.bits());
    length = index + 1;
    ++count;
    return true;
  });
  test::require(count > 0 && count == elements.count() && length == elements.length());
  const rdb::Buffer dumped = rdb::dump_value(*value, false);
  test::require(rdb::dump_value(rdb::restore_value(dumped.view(), {}), false).view() == dumped.view());
}

}  // namespace

// The input is what a payload has between an array's code and the version. Whatever is restored is a sound
// tree that survives another round, and nothing is left in the heap.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::size_t used = store::heap::used();
  check(static_cast<char>(rdb::Code::array) + std::string(test::as_text(data, size)) + '\x0e' +
        std::string(9, '\0'));
  while (store::reclaim_some()) continue;
  test::require(store::heap::used() == used);
  return 0;
}

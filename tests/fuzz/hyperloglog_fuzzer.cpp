#include "store/types/string/hyperloglog.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using store::HyperLogLog;

// Whatever passes the check must count alike in every way, and stay sound as it changes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = test::as_text(data, size);
  store::EncodingLimits limits{};
  limits.hll_sparse_max_bytes = 200;
  store::OwnedValue value(store::Type::string);
  value.assign(bytes);
  HyperLogLog sketch(value, limits);
  if (sketch.check() != HyperLogLog::Validity::valid) return 0;

  HyperLogLog::Union all;
  sketch.add_to(all);
  for (std::size_t length = 0; length < 16; ++length) sketch.add(bytes.substr(size - length));
  test::require(sketch.check() == HyperLogLog::Validity::valid);
  sketch.add_to(all);
  const std::int64_t count = all.count();
  test::require(count >= 0 && sketch.recount() == count);
  sketch.assign(all);
  test::require(sketch.check() == HyperLogLog::Validity::valid && sketch.recount() == count);
  return 0;
}

#include <optional>
#include <string>
#include <vector>

#include "store/memory/reclaimer.h"
#include "store/rdb/format.h"
#include "store/rdb/payload.h"
#include "store/types/vset/rdb_layout.h"
#include "store/types/vset/search.h"
#include "store/types/vset/vector_set.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
using namespace aerie::store;

namespace {

rdb::Buffer payload_with(std::string_view fields) {
  rdb::Buffer payload;
  rdb::Output out(payload);
  out.raw(rdb::Code::module);
  rdb::FieldWriter(out).begin(vset::layout::module_id);
  payload.append(fields);
  out.raw(static_cast<std::uint16_t>(rdb::Format::redis_7_0));
  out.raw(std::uint64_t{0});
  return payload;
}

void work_on(vset::VectorSetObject& set) {
  std::vector<float> vector(set.space().dimensions(), 1);
  vset::search(set.graph(), *set.space().encode(vector), {.count = 1, .beam_width = 1});
  set.put("new", vector, "{}", 4);
  vector[0] = -1;
  const std::string first(set.graph().element(0).name());
  set.put(first, vector, std::nullopt, 4);
  if (set.size() > 1) set.erase(std::string(set.graph().element(set.graph().entry()).name()));
}

}  // namespace

// The input is a vector set's fields. Whatever graph is restored can be searched and changed, is still sound
// after that, and changes just as a reloaded copy of it does.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  while (reclaim_some()) continue;
  std::optional<OwnedValue> value;
  try {
    value = rdb::restore_value(payload_with(test::as_text(data, size)).view(), {});
  } catch (const rdb::FormatError&) {
    return 0;
  }
  OwnedValue reloaded = rdb::restore_value(rdb::dump_value(*value, false).view(), {});
  work_on(value->object<vset::VectorSetObject>());
  work_on(reloaded.object<vset::VectorSetObject>());
  const rdb::Buffer dumped = rdb::dump_value(*value, false);
  test::require(dumped.view() == rdb::dump_value(reloaded, false).view());
  rdb::restore_value(dumped.view(), {});
  return 0;
}

#include "server/commands/json/common.h"

#include <algorithm>

namespace aerie {

bool prefetch_document(const store::Value& value, Arguments /*arguments*/, int round) {
  // The processor's own prefetcher takes over on a longer run.
  constexpr std::size_t maximum = 1024;
  if (!value.is_object()) return false;
  if (round == 0) {
    prefetch(value.entry().object(), sizeof(json::Document));
    return true;
  }
  if (!value.entry().is(store::Type::json)) return false;
  const json::Node& root = value.object<json::Document>().root_node();
  prefetch(&root, round == 1 ? sizeof root : std::min(sizeof root + root.size, maximum));
  return round == 1;
}

}  // namespace aerie

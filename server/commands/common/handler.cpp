#include "server/commands/common/handler.h"

#include <algorithm>
#include <limits>

namespace aerie {

int to_database(const Call& call, std::string_view word) {
  const std::int64_t db = to_integer(word, std::numeric_limits<int>::min(), std::numeric_limits<int>::max());
  if (db < 0 || db >= call.dataset().database_count()) fail(errors::no_such_database);
  return static_cast<int>(db);
}

bool prefetch_packed(const store::Value& value, Arguments /*arguments*/, int /*round*/) {
  // The processor's own prefetcher takes over on a longer run.
  constexpr std::size_t maximum = 512;
  if (!value.is_object() && !value.is_integer()) {
    aerie::prefetch(value.bytes().data(), std::min(value.bytes().size(), maximum));
  }
  return false;
}

}  // namespace aerie

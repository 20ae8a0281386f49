#include "server/commands/common/probabilistic.h"

#include <algorithm>

#include "base/units.h"
#include "store/memory/upkeep.h"

namespace aerie {

std::size_t allocation_budget(const Call& call) {
  const Settings& settings = call.settings();
  if (settings.maxmemory == 0 || call.session.is_from_primary_or_aof()) return SIZE_MAX;
  const bool evicts = settings.maxmemory_policy != MaxmemoryPolicy::noeviction;
  const ByteCount taken = evicts ? 0 : std::min<ByteCount>(call.dataset().memory(), settings.maxmemory);
  // Any write that is admitted may go a little past the limit.
  return std::max(settings.maxmemory - taken, mebibyte);
}

void require_memory(const Call& call, std::uint64_t bytes) {
  if (bytes > allocation_budget(call)) fail(errors::over_maxmemory);
  if (!store::heap::has_headroom(bytes)) fail(errors::out_of_memory);
}

}  // namespace aerie

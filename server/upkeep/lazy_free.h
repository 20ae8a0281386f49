#pragma once

#include "server/engine/jobs.h"
#include "store/memory/reclaimer.h"
#include "store/memory/upkeep.h"

namespace aerie {

// Frees big values and flushed databases.
class LazyFree final : public Job {
 public:
  std::string_view activity() const override { return "freeing values"; }
  bool has_work() override { return store::reclaim_counts().pending > 0; }
  bool step() override { return store::reclaim_some(); }
};

// Returns idle memory to the system.
class MemoryPurge final : public Job {
 public:
  std::string_view activity() const override { return "giving memory back"; }
  bool has_work() override { return store::heap::usage().idle > 0 || store::heap::can_trim(); }
  bool step() override { return store::heap::give_back_some() || store::heap::trim_some(); }
};

}  // namespace aerie

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/config/config.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"
#include "server/session/sessions.h"
#include "server/upkeep/eviction_pool.h"

// The jobs that look after the data: ActiveExpiry, Eviction with its EvictionPool, ValueCompression,
// LazyFree, Compaction and MemoryPurge. Each works in short steps, between commands.
namespace aerie {

class ValueCompression;

// Holds the data to `maxmemory`. A command first evicts as much as those before it have added. If that would
// take long, the job takes over, and commands that add data wait for it. When the limit is lowered the job
// alone does the work, and nobody waits.
class Eviction final : public Job {
 public:
  Eviction(Config& config, Dataset& dataset, Engine& engine, Sessions& sessions, Jobs& jobs, Clock& clock,
           ValueCompression& compression);

  std::string_view activity() const override { return "evicting keys"; }
  bool has_work() override;
  bool step() override;

 private:
  enum class Progress : std::uint8_t { enough, out_of_time, stuck };

  void apply_settings();
  void update_gate();
  bool applies() const;
  std::chrono::microseconds patience() const;
  Verdict admit(const Request& request);
  Progress free_down_to(std::size_t level, std::chrono::microseconds time);
  bool count_some_garbage();
  bool evict_some();

  const Settings& settings_;
  Dataset& dataset_;
  Engine& engine_;
  Sessions& sessions_;
  Jobs& jobs_;
  Clock& clock_;
  ValueCompression& compression_;
  EvictionPool pool_;
  // What commands keep the data below: the limit, or more while the job works its way down to a new one.
  std::size_t ceiling_ = 0;
  // The data was over the limit, with nothing to evict, when the running request began.
  bool is_full_ = false;
  std::vector<std::uint64_t> waiting_;
};

}  // namespace aerie

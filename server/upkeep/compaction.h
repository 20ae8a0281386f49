#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/jobs.h"
#include "store/memory/drain.h"
#include "store/memory/upkeep.h"

namespace aerie {

// When much of the heap's memory is free but scattered, walks all data and moves it out of the emptiest
// chunks, so that those can go back to the system.
class Compaction final : public Job {
 public:
  Compaction(const Settings& settings, Dataset& dataset) : settings_(settings), dataset_(dataset) {}

  bool is_running() const { return drain_.has_value(); }

  std::string_view activity() const override { return "defragmenting"; }
  bool has_work() override;
  bool step() override;

 private:
  enum class Stage : std::uint8_t { choosing, walking, walked, interrupted };

  bool may_run() const;
  bool passes_limit(const store::heap::Usage& usage) const;
  std::size_t max_to_move(const store::heap::Usage& usage) const;
  void walk_some();
  void move_some();
  void finish();

  const Settings& settings_;
  Dataset& dataset_;
  std::optional<store::heap::Drain> drain_;
  Stage stage_ = Stage::choosing;
  int postponements_ = 0;
  int db_ = 0;
  store::Cursor cursor_ = 0;
  // The collections of the last bucket that are yet to be walked, and how far the last of them has been.
  std::vector<std::string> collections_;
  int collections_db_ = 0;
  std::uint64_t collection_cursor_ = 0;
  std::size_t scattered_at_start_ = 0;
  std::size_t last_scattered_ = 0;
  // Scattered memory that a round has failed to gather, such as each size's last slab.
  std::size_t unavoidable_ = 0;
  // What a snapshot holds cannot be moved, so a round that has failed beside one is worth repeating after it.
  bool has_met_snapshot_ = false;
};

}  // namespace aerie

#pragma once

#include <string>
#include <vector>

#include "server/data/dataset.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"

namespace aerie {

// Removes the keys and fields that have expired untouched. It goes straight to the buckets that are due.
class ActiveExpiry final : public Job {
 public:
  ActiveExpiry(Dataset& dataset, Engine& engine, Clock& clock, Counters& counters)
      : dataset_(dataset), engine_(engine), clock_(clock), counters_(counters) {}

  void set_enabled(bool enabled) { is_enabled_ = enabled; }

  std::string_view activity() const override { return "expiring keys"; }
  bool has_work() override { return is_enabled_ && dataset_.removes_expired(); }
  bool step() override;

 private:
  bool has_anything_to_expire(int db) const;
  // False if the key still has expired fields.
  bool expire(const std::string& key);

  Dataset& dataset_;
  Engine& engine_;
  Clock& clock_;
  Counters& counters_;
  bool is_enabled_ = true;
  int db_ = 0;
  store::Cursor cursor_ = 0;
  std::vector<std::string> due_keys_;
};

}  // namespace aerie

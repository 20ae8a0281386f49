#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/engine.h"
#include "server/engine/gates.h"
#include "server/persistence/snapshot_sink.h"
#include "server/session/sessions.h"

namespace aerie {

// Holds the old versions that wait for one snapshot to `snapshot-memory-limit`. Past that, clients' writes go
// on only as the disk makes progress. A primary's stream is never held back.
//
// What the disk writes need not free any old version soon, as when they wait behind a huge value. So that
// writers then do not stop, the limit rises evenly with the file, by a quarter in all. It starts from where
// the turn that passed it has left off, since one command that replaces a huge value can go far beyond it.
class WriteThrottle {
 public:
  struct Parts {
    const Settings& settings;
    Sessions& sessions;
    Dataset& dataset;
    Engine& engine;
  };

  // `growth` gives the bytes that old versions take beside their new ones.
  WriteThrottle(const Parts& parts, const SnapshotSink& sink, std::function<std::size_t()> growth);
  WriteThrottle(const WriteThrottle&) = delete;
  WriteThrottle& operator=(const WriteThrottle&) = delete;
  ~WriteThrottle();

  // At the end of each turn, and when the file has made progress.
  void update();
  std::size_t limit() const;
  bool is_slowing_writes() const { return is_on_ && is_over_limit(); }

 private:
  bool is_over_limit() const;
  Verdict admit(const Request& request);
  void resume_writers();

  Parts parts_;
  const SnapshotSink& sink_;
  std::function<std::size_t()> growth_;
  std::size_t data_size_;
  // From when the limit is first passed: until then no command pays for a gate.
  bool is_on_ = false;
  std::uint64_t written_when_on_ = 0;
  std::size_t growth_when_on_ = 0;
  std::vector<std::uint64_t> waiting_;
};

}  // namespace aerie

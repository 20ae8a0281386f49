#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/cluster/parts.h"

namespace aerie::cluster {

// Each slot's share of the work, for CLUSTER SLOT-STATS. While `cluster-slot-stats-enabled` asks for none, no
// command pays for it.
class SlotStats final : private CommandObserver {
 public:
  struct Figures {
    std::chrono::nanoseconds cpu{0};
    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
  };

  explicit SlotStats(const Parts& parts);
  SlotStats(const SlotStats&) = delete;
  SlotStats& operator=(const SlotStats&) = delete;
  ~SlotStats() { parts_.engine.observers.remove(*this); }

  Figures of(Slot slot) const { return by_slot_.empty() ? Figures() : by_slot_[slot]; }
  void reset(const SlotSet& slots);
  void reset_all() { by_slot_.assign(by_slot_.size(), {}); }

 private:
  struct Running {
    const Session* session;
    Slot slot;
    Clock::Steady start;
    std::size_t output_size;
    std::int64_t changes;
  };

  void follow_settings();
  void before_command(const Request& request) override;
  void after_command(const Request& request) override;

  const Parts& parts_;
  std::vector<Figures> by_slot_;
  std::optional<Running> running_;
  bool counts_memory_;
};

}  // namespace aerie::cluster

#include "server/cluster/slot_stats.h"

#include <stdexcept>
#include <utility>

#include "protocol/request_size.h"
#include "server/command/for_each_key.h"
#include "server/config/config.h"

namespace aerie::cluster {

SlotStats::SlotStats(const Parts& parts)
    : parts_(parts), counts_memory_(has(parts.settings.cluster_slot_stats_enabled, SlotMetric::memory)) {
  follow_settings();
  parts.config.on_proposal({"cluster-slot-stats-enabled"}, [this] {
    if (!counts_memory_ && has(parts_.settings.cluster_slot_stats_enabled, SlotMetric::memory))
      throw std::runtime_error("memory tracking cannot be enabled at runtime");
  });
  parts.config.on_change({"cluster-slot-stats-enabled"}, [this] { follow_settings(); });
}

void SlotStats::follow_settings() {
  const bool is_on = has(parts_.settings.cluster_slot_stats_enabled, SlotMetric::cpu | SlotMetric::network);
  by_slot_.resize(is_on ? slot_count : 0);
  running_.reset();
  parts_.engine.observers.set(*this, is_on);
}

void SlotStats::reset(const SlotSet& slots) {
  if (by_slot_.empty()) return;
  for (const Slot slot : slots) by_slot_[slot] = {};
}

// A script's commands count as a part of it. A transaction has no keys of its own, so its commands count
// alone.
void SlotStats::before_command(const Request& request) {
  if (running_ || request.session.origin == Session::Origin::script) return;
  for_each_key(request.command, request.arguments, [&](std::string_view key, bool /*is_key*/) {
    if (!running_)
      running_ = {&request.session, slot_of(key), parts_.clock.steady(), request.session.output.size(),
                  parts_.dataset.changes()};
  });
}

void SlotStats::after_command(const Request& request) {
  if (!running_ || running_->session != &request.session) return;
  const Running ended = *std::exchange(running_, std::nullopt);
  Figures& figures = by_slot_[ended.slot];
  figures.cpu += parts_.clock.steady() - ended.start;
  if (request.session.is_blocked) return;
  const std::size_t request_size = protocol::size_in_resp(request.arguments);
  figures.bytes_in += request_size;
  if (request.session.origin == Session::Origin::client)
    figures.bytes_out += std::max(request.session.output.size(), ended.output_size) - ended.output_size;
  if (parts_.dataset.changes() != ended.changes)
    figures.bytes_out += request_size * parts_.sessions.replicas().size();
}

}  // namespace aerie::cluster

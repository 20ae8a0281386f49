#include "server/replication/failover.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"
#include "server/command/errors.h"
#include "server/engine/pause.h"
#include "server/process/log.h"

namespace aerie {
namespace {

bool is_at(const Replica& replica, const HostAndPort& address) {
  return is_keyword(replica.details().host, address.host) && replica.details().port == address.port;
}

}  // namespace

std::string_view Failover::state() const {
  if (state_ == State::none) return "no-failover";
  return state_ == State::waiting ? "waiting-for-sync" : "failover-in-progress";
}

void Failover::begin(const Plan& plan) {
  if (is_going_on()) fail("ERR FAILOVER already in progress.");
  if (role_.is_replica()) fail("ERR FAILOVER is not valid when server is a replica.");
  if (replicas_.all().empty()) fail("ERR FAILOVER requires connected replicas.");
  if (plan.is_forced && (!plan.timeout || !plan.target))
    fail("ERR FAILOVER with force option requires both a timeout and target HOST and IP.");
  if (plan.target) {
    const auto is_target = [&](const Replica& replica) { return is_at(replica, *plan.target); };
    if (std::ranges::none_of(replicas_.all(), [&](const auto& entry) { return is_target(entry.second); }))
      fail("ERR FAILOVER target HOST and PORT is not a replica.");
    if (replicas_.count_online(is_target) == 0) fail("ERR FAILOVER target replica is not online.");
  }
  log::notice("FAILOVER requested");
  plan_ = plan;
  start_ = parts_.clock.steady();
  parts_.pause.begin(Pause::Cause::failover, Pause::Extent::writes);
  state_ = State::waiting;
  if (replicas_.count_online([this](const Replica& one) { return one.applied() < stream_.offset(); }) > 0)
    replicas_.ask_for_acknowledgements();
}

void Failover::look_for_successor() {
  for (const auto& [id, replica] : replicas_.all()) {
    const ReplicaDetails& details = replica.details();
    const bool is_ready = replica.state() == Replica::State::online && replica.applied() == stream_.offset();
    const bool can_be_reached = details.port > 0 && details.port <= UINT16_MAX;
    if (is_ready && can_be_reached && (!plan_.target || is_at(replica, *plan_.target)))
      return swap_with({details.host, static_cast<int>(details.port)});
  }
  const auto waited = std::chrono::floor<std::chrono::milliseconds>(parts_.clock.steady() - start_);
  if (!plan_.timeout || waited < *plan_.timeout) return;
  if (plan_.is_forced && plan_.target) {
    swap_with(*plan_.target);
  } else {
    abort("no replica caught up in time");
  }
}

void Failover::swap_with(const HostAndPort& successor) {
  log::notice("Failing over to {}:{}", successor.host, successor.port);
  state_ = State::swapping;
  role_.follow(successor,
               [this](bool has_agreed) { has_agreed ? end() : abort("the replica did not agree"); });
}

void Failover::abort(std::string_view cause) {
  log::warning("FAILOVER aborted: {}", cause);
  if (state_ == State::swapping) role_.promote();
  end();
}

void Failover::end() {
  state_ = State::none;
  parts_.pause.end(Pause::Cause::failover);
}

}  // namespace aerie

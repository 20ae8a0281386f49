#include "server/replication/replicas.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/info/info.h"
#include "server/net/socket.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using State = Replica::State;

std::string host_of(const LinkDetails& link) {
  const std::string host = link.address.substr(0, link.address.rfind(':'));
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

std::string_view name_of(State state) {
  if (state == State::awaiting_copy) return "wait_bgsave";
  return state == State::taking_copy ? "send_bulk" : "online";
}

}  // namespace

Replicas::Replicas(const ReplicationParts& parts, History& history, ReplicationCounters& counters)
    : parts_(parts), history_(history), counters_(counters), last_needed_(parts.clock.steady()) {
  parts.sessions.observers.add(*this);
}

Replicas::~Replicas() { parts_.sessions.observers.remove(*this); }

void Replicas::admit(Session& session, std::optional<Claim> claim) {
  const LinkDetails link = session.link->details();
  Introduction introduction = introduction_of(session);
  introduction.uses_psync = claim.has_value();
  if (introduction.host.empty()) introduction.host = host_of(link);
  if (by_id_.empty()) last_ping_ = parts_.clock.steady();
  Replica& replica =
      by_id_.try_emplace(session.id, parts_, history_, counters_, session, introduction).first->second;
  parts_.sessions.make_replica(session);
  session.gates.set(Gate::from_replica, true);
  if (divert) divert(session, replica);
  if (parts_.settings.repl_disable_tcp_nodelay) set_nodelay(link.descriptor, false);
  try {
    if (claim && !introduction.is_copy_only && history_.can_continue(claim->id, claim->offset)) {
      ++counters_.sync_partial_ok;
      log::notice("Partial resynchronization request from {} accepted. Sending {} bytes of backlog",
                  replica.name(), history_.offset() - claim->offset);
      return replica.start_from(claim->offset);
    }
    if (claim && claim->id != "?") ++counters_.sync_partial_err;
    start_anew(replica);
  } catch (...) {
    session.end(Session::Ending::now);
    throw;
  }
}

void Replicas::start_anew(Replica& replica) {
  const Introduction& introduction = replica.introduction();
  ++counters_.sync_full;
  log::notice("Replica {} needs a full copy", replica.name());
  if (introduction.filter != Introduction::Filter::everything) return replica.start_without_keys();
  if (!introduction.is_copy_only) history_.keep();
  replica.start_with(copy_for(introduction));
}

// One that is being written will do, since the backlog has all that has happened since. A backup has no
// stream to make up for that.
std::shared_ptr<OutgoingCopy> Replicas::copy_for(const Introduction& newcomer) {
  for (const auto& [id, other] : by_id_) {
    const std::shared_ptr<OutgoingCopy>& copy = other.copy();
    if (other.state() != State::awaiting_copy || !copy || copy->readership() != newcomer.readership) continue;
    if (!copy->position() || (other.position() && !newcomer.is_copy_only)) return copy;
  }
  return std::make_shared<OutgoingCopy>(parts_, history_, newcomer.readership, ++copies_);
}

void Replicas::acknowledge(const Session& session, Offset applied, Offset synced) {
  const auto found = by_id_.find(session.id);
  if (found == by_id_.end()) return;
  found->second.acknowledge(applied, synced);
  ++acknowledgements_;
}

void Replicas::drop_all(std::string_view cause) {
  for (auto& [id, replica] : by_id_) replica.drop(cause);
}

void Replicas::on_finish(Session& session) {
  introductions_.erase(session.id);
  const auto found = by_id_.find(session.id);
  if (found == by_id_.end()) return;
  const Introduction& introduction = found->second.introduction();
  log::notice("Connection with replica {}:{} lost", introduction.host, introduction.port);
  by_id_.erase(found);
}

void Replicas::advance(std::chrono::nanoseconds time_to_send) {
  if (std::exchange(wants_acknowledgements_, false) && history_.is_leading() && !by_id_.empty())
    history_.add_request_for_acknowledgement();
  Offset keep_from = history_.offset() - static_cast<Offset>(parts_.settings.repl_backlog_size);
  for (auto& [id, replica] : by_id_) {
    replica.advance(time_to_send / std::ssize(by_id_));
    keep_from = std::min(keep_from, replica.position().value_or(keep_from));
  }
  history_.trim(keep_from);
}

void Replicas::every_second(bool is_quiet) {
  const Settings& settings = parts_.settings;
  const Clock::Steady now = parts_.clock.steady();
  for (auto& [id, replica] : by_id_) replica.every_second();
  if (!by_id_.empty() || !history_.is_leading()) last_needed_ = now;
  if (!history_.is_leading() || !history_.is_kept()) return;

  if (!by_id_.empty() && !is_quiet && now - last_ping_ >= settings.repl_ping_replica_period) {
    history_.add_ping();
    last_ping_ = now;
  }
  const auto unneeded_for = std::chrono::floor<std::chrono::seconds>(now - last_needed_);
  if (settings.repl_backlog_ttl.count() > 0 && unneeded_for > settings.repl_backlog_ttl) {
    log::notice("Replication backlog freed after {} seconds without replicas", unneeded_for.count());
    history_.forget();
  }
}

std::int64_t Replicas::count_good() const {
  return count_online(
      [this](const Replica& replica) { return replica.lag() <= parts_.settings.min_replicas_max_lag; });
}

void Replicas::report(InfoFields& fields) const {
  fields.set("connected_slaves", 0);
  if (parts_.settings.min_replicas_to_write > 0 && parts_.settings.min_replicas_max_lag.count() > 0)
    fields.set("min_slaves_good_slaves", count_good());
  std::size_t count = 0;
  for (const auto& [id, replica] : by_id_) {
    if (replica.state() == State::dropped) continue;
    fields.set(fmt::format("slave{}", count++),
               fmt::format("ip={},port={},state={},offset={},lag={},io-thread=0", replica.introduction().host,
                           replica.introduction().port, name_of(replica.state()),
                           std::max<Offset>(replica.applied(), 0),
                           replica.state() == State::online ? replica.lag().count() : 0));
  }
  fields.set("connected_slaves", count);
}

}  // namespace aerie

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
#include "server/persistence/persistence.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using State = Replica::State;

std::string host_of(const LinkDetails& link) {
  const std::string host = link.address.substr(0, link.address.rfind(':'));
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

std::string_view name_of(State state) {
  if (state == State::wait_bgsave) return "wait_bgsave";
  return state == State::send_bulk ? "send_bulk" : "online";
}

Replicas::Replicas(const Parts& parts, ReplicationStream& stream, ReplicationCounters& counters)
    : parts_(parts), stream_(stream), counters_(counters), last_needed_(parts.clock.steady()) {
  parts.sessions.observers.add(*this);
}

Replicas::~Replicas() { parts_.sessions.observers.remove(*this); }

void Replicas::admit(Session& session, std::optional<PsyncRequest> psync) {
  const LinkDetails link = session.link->details();
  ReplicaDetails details = details_of(session);
  details.uses_psync = psync.has_value();
  if (details.host.empty()) details.host = host_of(link);
  if (by_id_.empty()) last_ping_ = parts_.clock.steady();
  Replica& replica =
      by_id_
          .try_emplace(session.id, Replica::Parts{parts_.settings, parts_.clock, parts_.counters}, stream_,
                       counters_, session, details)
          .first->second;
  parts_.sessions.make_replica(session);
  set_flag(session.gates, Gate::from_replica, true);
  session.link->send_from(replica);
  if (parts_.settings.repl_disable_tcp_nodelay) set_nodelay(link.descriptor, false);
  try {
    if (psync && !details.is_rdb_only && stream_.can_continue(psync->id, psync->offset)) {
      ++counters_.sync_partial_ok;
      log::notice("Partial resynchronization request from {} accepted. Sending {} bytes of backlog",
                  replica.name(), stream_.offset() - psync->offset);
      return replica.start_from(psync->offset);
    }
    if (psync && psync->id != "?") ++counters_.sync_partial_err;
    start_full_sync(replica);
  } catch (...) {
    session.end(Session::Ending::now);
    throw;
  }
}

void Replicas::start_full_sync(Replica& replica) {
  const ReplicaDetails& details = replica.details();
  ++counters_.sync_full;
  log::notice("Replica {} needs a full sync", replica.name());
  if (details.filter != ReplicaDetails::Filter::everything)
    return replica.start_without_keys(
        keyless_rdb(parts_.scripting, details.filter == ReplicaDetails::Filter::functions));
  if (!details.is_rdb_only) stream_.keep();
  replica.start_with(rdb_for(details));
}

// A file that is being written will do, since the backlog has all that has happened since. A backup has no
// stream to make up for that, and a pipe has lost its start.
std::shared_ptr<OutgoingRdb> Replicas::rdb_for(const ReplicaDetails& newcomer) {
  const Settings& settings = parts_.settings;
  // A backup may be read slowly, and through a pipe it would hold up saves and writers for that long.
  const bool prefers_file = newcomer.is_rdb_only && (settings.appendonly || !settings.save.empty()) &&
                            !parts_.persistence.has_disk_error();
  const bool is_diskless = settings.repl_diskless_sync && newcomer.knows_end_mark && !prefers_file;
  for (const auto& [id, other] : by_id_) {
    const std::shared_ptr<OutgoingRdb>& rdb = other.rdb();
    if (other.state() != State::wait_bgsave || !rdb || rdb->rdb_support() != newcomer.rdb_support) continue;
    if (is_diskless != (rdb->pipe() != nullptr) || !rdb->error().empty()) continue;
    if (!rdb->position() || (!is_diskless && other.position() && !newcomer.is_rdb_only)) return rdb;
  }
  return std::make_shared<OutgoingRdb>(OutgoingRdb::Parts{parts_.settings, parts_.persistence}, stream_,
                                       newcomer.rdb_support,
                                       is_diskless ? std::nullopt : std::optional(++rdbs_made_));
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
  details_by_id_.erase(session.id);
  const auto found = by_id_.find(session.id);
  if (found == by_id_.end()) return;
  const ReplicaDetails& details = found->second.details();
  log::notice("Connection with replica {}:{} lost", details.host, details.port);
  by_id_.erase(found);
}

void Replicas::advance(std::chrono::nanoseconds time_to_send) {
  if (std::exchange(wants_acknowledgements_, false) && stream_.is_primary() && !by_id_.empty())
    stream_.add_request_for_acknowledgement();
  Offset keep_from = stream_.offset() - static_cast<Offset>(parts_.settings.repl_backlog_size);
  for (auto& [id, replica] : by_id_) {
    replica.advance(time_to_send / std::ssize(by_id_));
    keep_from = std::min(keep_from, replica.position().value_or(keep_from));
  }
  stream_.trim(keep_from);
  if (parts_.persistence.snapshots.is_slowing_writes()) drop_those_that_stall();
}

// Writers do not wait for a replica that has stopped reading. The patience grows with each one, so that a
// replica whose network only stutters gets through in the end.
void Replicas::drop_those_that_stall() {
  constexpr std::chrono::milliseconds least_patience{100};
  constexpr int max_doublings = 4;
  if (parts_.clock.steady() - last_stall_ > std::chrono::hours(1)) stalls_ = 0;
  const auto patience = least_patience * (1 << std::min(stalls_, max_doublings));
  for (auto& [id, replica] : by_id_) {
    if (replica.state() == State::dropped || !replica.stalls_snapshot_for(patience)) continue;
    replica.drop("it does not read its snapshot, whose old versions have passed snapshot-memory-limit");
    ++stalls_;
    last_stall_ = parts_.clock.steady();
  }
}

void Replicas::every_second(bool is_quiet) {
  const Settings& settings = parts_.settings;
  const Clock::Steady now = parts_.clock.steady();
  for (auto& [id, replica] : by_id_) replica.every_second();
  if (!by_id_.empty() || !stream_.is_primary()) last_needed_ = now;
  if (!stream_.is_primary() || !stream_.is_kept()) return;

  // A cluster takes a replica at offset 0 to be still loading.
  const bool is_due = now - last_ping_ >= settings.repl_ping_replica_period ||
                      (settings.cluster_enabled && stream_.offset() == 0);
  if (!by_id_.empty() && !is_quiet && is_due) {
    stream_.add_ping();
    last_ping_ = now;
  }
  const auto unneeded_for = std::chrono::floor<std::chrono::seconds>(now - last_needed_);
  if (settings.repl_backlog_ttl.count() > 0 && unneeded_for > settings.repl_backlog_ttl) {
    log::notice("Replication backlog freed after {} seconds without replicas", unneeded_for.count());
    stream_.forget();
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
    fields.set(
        fmt::format("slave{}", count++),
        fmt::format("ip={},port={},state={},offset={},lag={},io-thread=0", replica.details().host,
                    replica.details().port, name_of(replica.state()), std::max<Offset>(replica.applied(), 0),
                    replica.state() == State::online ? replica.lag().count() : 0));
  }
  fields.set("connected_slaves", count);
}

}  // namespace aerie

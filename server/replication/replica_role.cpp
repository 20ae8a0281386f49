#include "server/replication/replica_role.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <stdexcept>
#include <utility>

#include "server/engine/blocking.h"
#include "server/persistence/persistence.h"
#include "server/process/log.h"
#include "server/replication/handshake.h"
#include "server/replication/incoming_rdb.h"
#include "server/replication/primary_link.h"
#include "server/replication/primary_stream.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds longest_back_off = 5min;

void report_rdb(InfoFields& fields, const IncomingRdb& rdb) {
  const std::uint64_t size = rdb.size().value_or(0);
  fields.set("master_sync_total_bytes", size);
  fields.set("master_sync_read_bytes", rdb.received());
  fields.set("master_sync_left_bytes", size - std::min(size, rdb.received()));
  fields.set("master_sync_perc",
             size == 0 ? 0.0 : 100.0 * static_cast<double>(rdb.received()) / static_cast<double>(size));
}

}  // namespace

struct ReplicaRole::Attempt {
  Attempt(const PrimaryLink::Parts& parts, ReplicationCounters& counters, const std::string& host,
          std::shared_ptr<const Resolver::Answer> addresses)
      : link(parts, counters, host, std::move(addresses)) {}

  PrimaryLink link;
  // Each of these follows the one before, and the RDB may be left out.
  std::unique_ptr<Handshake> handshake;
  std::unique_ptr<IncomingRdb> rdb;
  std::unique_ptr<PrimaryStream> stream;
  StreamPosition rdb_position;
  bool is_loading = false;
  bool has_failed_to_load = false;
  // The data is the primary's, up to the replication offset.
  bool is_in_step = false;
};

ReplicaRole::ReplicaRole(const Parts& parts, ReplicationStream& stream, Replicas& replicas,
                         ReplicationCounters& counters, std::function<void()> on_change)
    : parts_(parts),
      stream_(stream),
      replicas_(replicas),
      counters_(counters),
      on_change_(std::move(on_change)),
      primary_(parts.settings.replicaof),
      resolver_(parts.loop) {
  stream_.set_primary(!is_replica());
}

ReplicaRole::~ReplicaRole() {
  if (attempt_ && attempt_->is_loading) parts_.persistence.loader.cancel();
}

bool ReplicaRole::is_linked() const { return attempt_ && attempt_->stream; }
Clock::Steady ReplicaRole::last_heard() const { return attempt_->link.last_read_time(); }

bool ReplicaRole::is_full_syncing() const { return attempt_ && attempt_->rdb; }

// Data of another replication ID is not merely stale.
bool ReplicaRole::serves_during_full_sync() const {
  return is_full_syncing() && parts_.settings.repl_diskless_load == DisklessLoad::swapdb &&
         attempt_->rdb_position.id == stream_.id();
}

bool ReplicaRole::has_backlog() const { return is_linked() && attempt_->stream->has_backlog(); }

std::string_view ReplicaRole::state() const {
  if (!attempt_) return "connect";
  if (attempt_->stream) return "connected";
  if (attempt_->rdb) return "sync";
  return attempt_->handshake ? "handshake" : "connecting";
}

std::string ReplicaRole::redirection() const {
  return fmt::format("REDIRECT {}:{}", primary_.value().host, primary_.value().port);
}

void ReplicaRole::follow(const HostAndPort& primary, Takeover takeover) {
  disconnect();
  primary_ = primary;
  takeover_ = std::move(takeover);
  next_attempt_ = {};
  failures_ = wasted_syncs_ = 0;
  current_attempts_ = 0;
  link_error_.clear();
  on_change_();
  release_blocked_clients();
}

// What they wait for may now never come, or come from the primary's stream, which they must not change.
void ReplicaRole::release_blocked_clients() {
  for (const auto& [id, session] : parts_.sessions.by_id()) {
    const bool is_redirected = session->follows_redirects();
    const bool was_blocked = parts_.blocking.release(*session, [&](ReplyWriter& reply) {
      reply.error(is_redirected ? redirection()
                                : "UNBLOCKED force unblock from blocking operation, instance state changed "
                                  "(master -> replica?)");
    });
    if (was_blocked && !is_redirected) session->end(Session::Ending::after_reply);
  }
}

void ReplicaRole::promote() {
  disconnect();
  primary_.reset();
  takeover_ = {};
  last_change_.reset();
  time_disconnected_ = {};
  stream_.shift_id();
  stream_.set_primary(true);
  replicas_.drop_all("it must learn the new replication id");
  on_change_();
  log::notice("MASTER MODE enabled");
}

void ReplicaRole::disconnect() {
  if (!attempt_) return;
  if (attempt_->is_loading) parts_.persistence.loader.cancel();
  if (attempt_->stream) {
    attempt_->stream->stop();
    last_change_ = parts_.clock.steady();
  }
  attempt_->link.fail("disconnected");
  attempt_->rdb.reset();
  ended_ = std::move(attempt_);
  on_change_();
}

void ReplicaRole::acknowledge_soon() {
  if (is_linked()) attempt_->stream->acknowledge_soon();
}

bool ReplicaRole::is_kept_off_by_disk() const {
  return parts_.engine.gates.is_on_for_everyone(Gate::disk_error) &&
         !parts_.settings.replica_ignore_disk_write_errors;
}

void ReplicaRole::advance_as_replica(std::chrono::nanoseconds share) {
  ended_.reset();
  if (!is_replica() || !parts_.persistence.has_started() || parts_.shutdown.is_stopping()) return;
  // Only now, so that a transaction that holds both REPLICAOF and writes is in the stream.
  if (stream_.is_primary()) stream_.set_primary(false);
  try {
    if (!attempt_ && parts_.clock.steady() >= next_attempt_) begin_attempt();
    if (attempt_) advance_attempt(*attempt_, parts_.clock.tick() + share);
  } catch (const std::exception& error) {
    lose(error.what());
  }
  ended_.reset();
  if (must_stop_) throw std::runtime_error("a command from the primary has failed: " + apply_error_);
}

void ReplicaRole::begin_attempt() {
  const HostAndPort& primary = primary_.value();
  ++current_attempts_;
  ++total_attempts_;
  if (link_error_.empty()) log::notice("Connecting to MASTER {}:{}", primary.host, primary.port);
  attempt_ = std::make_unique<Attempt>(PrimaryLink::Parts{parts_.settings, parts_.loop, parts_.clock,
                                                          parts_.counters, parts_.engine, parts_.tls},
                                       counters_, primary.host, resolver_.look_up(primary));
}

void ReplicaRole::advance_attempt(Attempt& attempt, Clock::Steady deadline) {
  // A failing disk is a good reason to hand over, which needs no write.
  if (is_kept_off_by_disk() && !takeover_)
    throw std::runtime_error("writes cannot be put on the disk, and replica-ignore-disk-write-errors is no");
  PrimaryLink& link = attempt.link;
  link.advance();
  if (!attempt.rdb && !attempt.is_in_step && (link.is_open() || attempt.handshake)) shake_hands(attempt);
  if (attempt.rdb && !attempt.is_in_step) receive_rdb(attempt, deadline);
  if (attempt.is_in_step && !attempt.stream) start_stream(attempt);
  if (attempt.stream) attempt.stream->advance(deadline);
  // One of the primary's commands may have ended the attempt.
  if (attempt_.get() != &attempt) return;
  if (!link.error().empty()) throw std::runtime_error(link.error());
  if (link.has_timed_out()) throw std::runtime_error("it has been silent for repl-timeout");
}

void ReplicaRole::shake_hands(Attempt& attempt) {
  if (!attempt.handshake)
    attempt.handshake =
        std::make_unique<Handshake>(parts_.settings, stream_, attempt.link, takeover_ != nullptr);
  // A busy script may have stopped the reading.
  attempt.link.set_reading(true);
  Handshake& handshake = *attempt.handshake;
  handshake.advance();
  if (handshake.continuation) {
    log::notice("Successful partial resynchronization with master");
    if (handshake.continuation->id != stream_.id()) {
      stream_.shift_id(handshake.continuation->id);
      replicas_.drop_all("it must learn the new replication id");
    }
    attempt.is_in_step = true;
  } else if (handshake.rdb_position) {
    attempt.rdb_position = *handshake.rdb_position;
    log::notice("Full resync from master: {}:{}", attempt.rdb_position.id, attempt.rdb_position.offset);
    attempt.rdb = std::make_unique<IncomingRdb>(
        parts_.persistence.disk(),
        loads_without_file() ? "" : fmt::format("{}/temp-{}-incoming.rdb", parts_.settings.dir, getpid()));
  } else {
    return;
  }
  if (takeover_) std::exchange(takeover_, {})(true);
}

bool ReplicaRole::loads_without_file() const {
  const DisklessLoad choice = parts_.settings.repl_diskless_load;
  if (choice != DisklessLoad::on_empty_db) return choice != DisklessLoad::disabled;
  for (int db = 0; db < parts_.dataset.database_count(); ++db) {
    if (parts_.dataset.database(db).size_with_hidden() > 0) return false;
  }
  return true;
}

void ReplicaRole::receive_rdb(Attempt& attempt, Clock::Steady deadline) {
  IncomingRdb& rdb = *attempt.rdb;
  do {
    rdb.take_from(attempt.link.input);
  } while (rdb.wants_input() && parts_.clock.tick() < deadline && attempt.link.receive_more());
  attempt.link.set_reading(rdb.wants_input());
  if (!rdb.is_written() || attempt.is_loading || !attempt.link.is_open()) return;
  log::notice("MASTER <-> REPLICA sync: Loading DB in memory");
  parts_.persistence.load_received(
      rdb.file(), serves_during_full_sync() ? Loader::Serving::old_data : Loader::Serving::nothing,
      [this, &attempt](const LoadResult& result) { finish_load(attempt, result); });
  attempt.is_loading = true;
}

// The ID and the offset must change together with the data, before a snapshot can record the two.
void ReplicaRole::finish_load(Attempt& attempt, const LoadResult& result) {
  attempt.is_loading = false;
  attempt.has_failed_to_load = !result.error.empty();
  if (attempt.has_failed_to_load) return attempt.link.fail("its snapshot does not load: " + result.error);
  attempt.rdb_position.db = StreamPosition::from(result.fields).value_or(StreamPosition()).db;
  replicas_.drop_all("the data has been replaced");
  stream_.adopt(attempt.rdb_position);
  apply_errors_ = 0;
  apply_error_.clear();
  attempt.is_in_step = true;
  log::notice("MASTER <-> REPLICA sync: Finished with success");
}

void ReplicaRole::start_stream(Attempt& attempt) {
  attempt.rdb.reset();
  if (const int db = stream_.position().db; db >= parts_.settings.databases) {
    stream_.forget();
    throw std::runtime_error(fmt::format("it writes to database {}, which is beyond 'databases'", db));
  }
  attempt.stream = std::make_unique<PrimaryStream>(
      PrimaryStream::Parts{parts_.settings, parts_.clock, parts_.counters, parts_.sessions, parts_.dataset,
                           parts_.engine, parts_.persistence},
      stream_, attempt.link, [this](const std::string& text) { note_error(text); });
  attempt.stream->takes_acknowledgements = attempt.handshake->takes_acknowledgements;
  failures_ = 0;
  link_error_.clear();
  if (last_change_) time_disconnected_ += parts_.clock.steady() - *last_change_;
  last_change_ = parts_.clock.steady();
  on_change_();
}

// Each costs the primary a snapshot, and for a fault of this server's the next would likely end the same way.
bool ReplicaRole::has_wasted_full_sync() const {
  if (!attempt_) return false;
  return attempt_->has_failed_to_load || (attempt_->rdb && attempt_->rdb->has_failed_to_write()) ||
         (attempt_->is_in_step && !stream_.is_kept());
}

void ReplicaRole::explain_back_off() {
  last_explained_ = parts_.clock.steady();
  log::warning("No link with the primary: {}. To spare it, the next full sync is in {} s", link_error_,
               std::chrono::ceil<std::chrono::seconds>(next_attempt_ - last_explained_).count());
}

void ReplicaRole::lose(const std::string& cause) {
  constexpr int max_doublings = 4;
  const bool is_news = std::exchange(link_error_, cause) != cause;
  const bool is_wasted = has_wasted_full_sync();
  if (is_linked()) current_attempts_ = 0;
  if (is_linked() && parts_.clock.steady() - last_change_.value() > longest_back_off) wasted_syncs_ = 0;
  disconnect();
  if (is_wasted) {
    // A second, and then four times as long each time.
    next_attempt_ =
        parts_.clock.steady() + std::min(1s * (1 << 2 * std::min(wasted_syncs_++, 5)), longest_back_off);
    explain_back_off();
  } else {
    next_attempt_ = parts_.clock.steady() + 60ms * (1 << failures_);
    // A primary that stays away must not fill the log.
    if (is_news) log::warning("No link with the primary: {}", cause);
  }
  failures_ = std::min(failures_ + 1, max_doublings);
  if (takeover_) std::exchange(takeover_, {})(false);
}

void ReplicaRole::note_error(const std::string& description) {
  constexpr std::uint64_t always_logged = 10;
  ++counters_.unexpected_error_replies;
  apply_error_ = description;
  stream_.note_divergence();
  if (++apply_errors_ <= always_logged || parts_.clock.steady() - last_logged_error_ >= 1s) {
    last_logged_error_ = parts_.clock.steady();
    log::warning(
        "== CRITICAL == A command from the primary has failed, so the data may differ ({} so far): {}",
        apply_errors_, description);
  }
  const PropagationErrors behavior = parts_.settings.propagation_error_behavior;
  must_stop_ = behavior == PropagationErrors::panic ||
               (behavior == PropagationErrors::panic_on_replicas && parts_.settings.replica_read_only);
  if (must_stop_ && is_linked()) attempt_->stream->stop();
}

void ReplicaRole::every_second() {
  const Clock::Steady now = parts_.clock.steady();
  if (is_replica() && next_attempt_ > now + 1s && now - last_explained_ >= 30s) explain_back_off();
  acknowledge_soon();
  if (attempt_ && attempt_->rdb && attempt_->rdb->has_arrived() && !attempt_->link.has_unsent())
    attempt_->link.send("\n");
}

void ReplicaRole::report(InfoFields& fields) const {
  const Settings& settings = parts_.settings;
  const auto seconds_since = [&](Clock::Steady time) { return (parts_.clock.steady() - time) / 1s; };
  fields.set("role", primary_ ? "slave" : "master");
  if (!primary_) return;
  const bool is_syncing = is_full_syncing();
  const Offset unapplied = is_linked() ? static_cast<Offset>(attempt_->link.input.size()) : 0;
  fields.set("master_host", primary_->host);
  fields.set("master_port", primary_->port);
  fields.set("master_link_status", is_linked() ? "up" : "down");
  fields.set("master_last_io_seconds_ago", is_linked() ? seconds_since(attempt_->link.last_read_time()) : -1);
  fields.set("master_sync_in_progress", is_syncing);
  fields.set("slave_read_repl_offset", stream_.offset() + unapplied);
  fields.set("slave_repl_offset", stream_.offset());
  fields.set("master_current_sync_attempts", current_attempts_);
  fields.set("master_total_sync_attempts", total_attempts_);
  if (is_syncing) {
    report_rdb(fields, *attempt_->rdb);
    fields.set("master_sync_last_io_seconds_ago", seconds_since(attempt_->link.last_read_time()));
  }
  fields.set(is_linked() ? "master_link_up_since_seconds" : "master_link_down_since_seconds",
             last_change_ ? seconds_since(*last_change_) : -1);
  const auto down_now = !is_linked() && last_change_ ? parts_.clock.steady() - *last_change_ : 0ns;
  fields.set("total_disconnect_time_sec", (time_disconnected_ + down_now) / 1s);
  if (!link_error_.empty()) fields.set("master_link_error", link_error_);
  // Sentinel never promotes a replica whose priority is 0.
  fields.set("slave_priority", stream_.has_diverged() ? 0 : settings.replica_priority);
  fields.set("slave_read_only", settings.replica_read_only);
  fields.set("replica_announced", settings.replica_announced);
  fields.set("replica_apply_errors", apply_errors_);
  if (apply_errors_ > 0) fields.set("replica_last_apply_error", apply_error_);
}

}  // namespace aerie

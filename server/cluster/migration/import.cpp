#include "server/cluster/migration/import.h"

#include <stdexcept>
#include <utility>

#include "server/cluster/trim.h"
#include "server/replication/handshake.h"

namespace aerie::cluster {
namespace {

using namespace std::chrono_literals;
using protocol::encode_command;

PrimaryLink::Parts link_parts(const Parts& parts) {
  return {parts.settings, parts.loop, parts.clock, parts.counters, parts.engine, parts.tls};
}

void check(const PrimaryLink& link, bool may_be_silent) {
  if (!link.error().empty()) throw std::runtime_error("no link with the source: " + link.error());
  if (!may_be_silent && link.has_timed_out())
    throw std::runtime_error("the source has been silent for repl-timeout");
}

// False if the answer has yet to come.
bool take_answer(PrimaryLink& link, std::string_view expected) {
  constexpr std::size_t longest_shown = 200;
  // A busy script may have stopped the reading.
  link.set_reading(true);
  link.send("");
  const std::optional<std::string> answer = take_line(link.input);
  if (!answer) check(link, false);
  if (!answer || answer == expected) return answer.has_value();
  // A server that has no AUTH would quote the secret back.
  throw std::runtime_error("the source answers " +
                           answer->substr(0, std::min(answer->find_first_of("'`\""), longest_shown)));
}

}  // namespace

Import::Import(const Parts& parts, MigrationTask& task, Resolver& resolver, const HostAndPort& source,
               std::string secret)
    : parts_(parts),
      task_(task),
      host_(source.host),
      addresses_(resolver.look_up(source)),
      secret_(std::move(secret)),
      stream_link_(link_parts(parts), traffic_, host_, addresses_),
      session_(parts, stream_link_) {}

void Import::advance(Clock::Steady deadline) {
  has_backlog_ = false;
  if (task_.state < State::init_rdbchannel) shake_hands();
  if (task_.state < State::init_rdbchannel) return;
  buffer_stream();
  if (task_.state == State::init_rdbchannel) open_snapshot_link();
  if (task_.state == State::accumulate_buffer) apply_snapshot(deadline);
  if (task_.state >= State::streaming_buffer) apply_stream(deadline);
}

void Import::shake_hands() {
  PrimaryLink& link = stream_link_;
  link.advance();
  if (task_.state == State::connecting) {
    if (!link.is_open()) return check(link, false);
    link.send(encode_command({"AUTH", "internal connection", secret_}));
    task_.state = State::auth_reply;
  }
  if (task_.state == State::auth_reply && take_answer(link, "+OK")) {
    link.send(encode_command({"CLUSTER", "SYNCSLOTS", "CONF", "NODE-ID", task_.destination.view()}));
    task_.state = State::handshake_reply;
  }
  if (task_.state == State::handshake_reply && take_answer(link, "+OK")) {
    const std::vector<std::string> ranges = words_of(task_.slots);
    link.send(encode_command({"CLUSTER", "SYNCSLOTS", "SYNC", task_.id},
                             std::vector<std::string_view>(ranges.begin(), ranges.end())));
    task_.state = State::syncslots_reply;
  }
  if (task_.state == State::syncslots_reply && take_answer(link, "+RDBCHANNELSYNCSLOTS"))
    task_.state = State::init_rdbchannel;
}

void Import::open_snapshot_link() {
  PrimaryLink& link = snapshot_link_
                          ? *snapshot_link_
                          : snapshot_link_.emplace(link_parts(parts_), traffic_, host_, addresses_);
  link.advance();
  if (snapshot_requests_ == 0) {
    if (!link.is_open()) return check(link, false);
    link.send(encode_command({"AUTH", "internal connection", secret_}));
    ++snapshot_requests_;
  }
  if (snapshot_requests_ == 1 && take_answer(link, "+OK")) {
    link.send(encode_command({"CLUSTER", "SYNCSLOTS", "RDBCHANNEL", task_.id}));
    ++snapshot_requests_;
  }
  if (snapshot_requests_ == 2 && take_answer(link, "+SLOTSSNAPSHOT")) task_.state = State::accumulate_buffer;
}

// Past a replica's output limit, the rest waits at the source, which has that limit too.
void Import::buffer_stream() {
  constexpr int max_reads = 8;
  InputBuffer& input = stream_link_.input;
  for (int left = max_reads; !input.empty(); --left) {
    buffered_bytes_ += buffered_.emplace_back(input.view()).size();
    input.consume(input.size());
    if (left > 0) stream_link_.receive_more();
  }
  const ByteCount limit = parts_.settings.client_output_buffer_limit.replica.hard;
  stream_link_.set_reading(limit == 0 || buffered_bytes_ < limit);
  check(stream_link_, task_.state < State::wait_stream_eof || buffered_bytes_ > 0);
}

void Import::apply_snapshot(Clock::Steady deadline) {
  PrimaryLink& link = snapshot_link_.value();
  has_backlog_ = true;
  while (has_backlog() && !has_snapshot_) {
    session_.run_some(link.input, deadline);
    has_backlog_ = !session_.needs_input() || link.receive_more();
    if (parts_.clock.tick() >= deadline) break;
  }
  if (!has_snapshot_) {
    link.set_reading(!has_backlog_);
    // The source closes it after its last command.
    if (!has_backlog_) check(link, false);
    return;
  }
  snapshot_link_.reset();
  task_.state = State::streaming_buffer;
  last_progress_ = parts_.clock.steady();
  // Its silence counts from now on.
  stream_link_.set_reading(false);
  stream_link_.set_reading(true);
}

void Import::apply_stream(Clock::Steady deadline) {
  check_for_stall();
  has_backlog_ = true;
  while (has_backlog() && !has_stream_) {
    applied_ += static_cast<std::int64_t>(session_.run_some(stream_, deadline));
    has_backlog_ = !session_.needs_input() || fetch_stream();
    if (parts_.clock.tick() >= deadline) break;
  }
  if (!session_.is_held()) last_progress_ = parts_.clock.steady();
  if (has_stream_) {
    if (stream_link_.has_been_closed())
      throw std::runtime_error("the source has stopped waiting for the takeover");
    task_.state = State::takeover;
    return;
  }
  if (!has_backlog_) task_.state = State::wait_stream_eof;
  acknowledge();
}

bool Import::fetch_stream() {
  if (buffered_.empty()) return false;
  stream_.append(buffered_.front());
  buffered_bytes_ -= buffered_.front().size();
  buffered_.pop_front();
  return true;
}

void Import::acknowledge() {
  const Clock::Steady now = parts_.clock.steady();
  // The source passes over those that come before it is ready, so they are repeated.
  if (stream_link_.has_unsent() || now - last_acknowledgement_ < (applied_ == acknowledged_ ? 50ms : 1ms))
    return stream_link_.send("");
  stream_link_.send(encode_command({"CLUSTER", "SYNCSLOTS", "ACK", task_.state_name(), applied_}));
  acknowledged_ = applied_;
  last_acknowledgement_ = now;
}

// The source pauses writes for a limited time. Taking over after that would lose those that it has taken
// since.
void Import::check_for_stall() {
  const auto patience = std::max<std::chrono::milliseconds>(
      parts_.settings.cluster_slot_migration_write_pause_timeout / 2, 500ms);
  const auto idle = std::chrono::floor<std::chrono::milliseconds>(parts_.clock.tick() - last_progress_);
  if (acknowledged_ >= 0 && idle > patience)
    throw std::runtime_error("this node has stalled, and the source may have stopped waiting for it");
}

}  // namespace aerie::cluster

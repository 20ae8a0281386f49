#include "server/replication/replica.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <exception>
#include <stdexcept>
#include <utility>

#include "base/random.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/net/transport.h"
#include "server/process/log.h"

namespace aerie {
namespace {

// Reading and sending this much takes about a third of a millisecond.
constexpr ByteCount piece_size = 128 * kibibyte;

std::string full_resync_line(const StreamPosition& position) {
  return fmt::format("+FULLRESYNC {} {}\r\n", position.id, position.offset);
}

}  // namespace

Replica::Replica(const Parts& parts, const ReplicationStream& stream, ReplicationCounters& counters,
                 Session& session, ReplicaDetails details)
    : parts_(parts),
      stream_(stream),
      counters_(counters),
      session_(session),
      details_(std::move(details)),
      last_interaction_(parts.clock.steady()) {}

void Replica::start_from(Offset offset) {
  front_ = details_.knows_psync2 ? "+CONTINUE " + stream_.id() + "\r\n" : "+CONTINUE\r\n";
  position_ = offset;
  state_ = State::online;
}

void Replica::start_with(std::shared_ptr<OutgoingRdb> rdb) {
  rdb_ = std::move(rdb);
  if (rdb_->pipe()) pipe_.emplace(rdb_->pipe());
}

void Replica::start_without_keys(std::string_view file) {
  if (details_.uses_psync) front_ = full_resync_line(stream_.position());
  front_ += fmt::format("${}\r\n{}", file.size(), file);
  state_ = State::send_bulk;
}

std::string Replica::name() const { return fmt::format("{}:{}", details_.host, details_.port); }

std::chrono::seconds Replica::lag() const {
  return std::chrono::floor<std::chrono::seconds>(parts_.clock.steady() - last_interaction_);
}

bool Replica::stalls_snapshot_for(std::chrono::nanoseconds time) const {
  return pipe_ && pipe_->has_more() && parts_.clock.steady() - last_progress_ >= time;
}

void Replica::acknowledge(Offset applied, Offset synced) {
  if (state_ == State::online) awaits_first_acknowledgement_ = false;
  applied_ = std::max(applied_, applied);
  synced_ = std::max(synced_, synced);
  last_interaction_ = parts_.clock.steady();
}

void Replica::drop(std::string_view cause) {
  if (session_.ending == Session::Ending::now) return;
  log::warning("Disconnecting the replica {}: {}", name(), cause);
  session_.end(Session::Ending::now);
}

void Replica::advance(std::chrono::nanoseconds time_to_send) {
  time_to_send_ = time_to_send;
  written_this_turn_ = stream_.offset() - std::exchange(last_turn_end_, stream_.offset());
  if (rdb_ && !rdb_->error().empty()) return drop("its snapshot has failed: " + rdb_->error());
  if (state() == State::wait_bgsave) follow_rdb();
  if (pipe_ && !pipe_->has_more()) last_progress_ = last_interaction_ = parts_.clock.steady();
  if (position_) enforce_output_limit(*position_);
  if (!empty() && !std::exchange(is_flushing_, true)) session_.link->flush_soon();
}

void Replica::follow_rdb() {
  const std::optional<StreamPosition>& start = rdb_->position();
  if (start && !std::exchange(has_told_position_, true)) {
    if (details_.uses_psync) front_ += full_resync_line(*start);
    if (!details_.is_rdb_only) position_ = start->offset;
  }
  if (pipe_ && start) {
    end_mark_ = random_hex(StreamPosition::id_length);
    front_ += "$EOF:" + end_mark_ + "\r\n";
    awaits_first_acknowledgement_ = true;
  } else if (rdb_->file()) {
    front_ += fmt::format("${}\r\n", rdb_->size());
  } else {
    return;
  }
  state_ = State::send_bulk;
  last_progress_ = last_interaction_ = parts_.clock.steady();
}

void Replica::enforce_output_limit(Offset position) {
  if (state() == State::dropped) return;
  if (!stream_.is_kept() || !stream_.backlog().holds(position)) return drop("the backlog is gone");
  const OutputLimit& limit = parts_.settings.client_output_buffer_limit.replica;
  const auto unsent = static_cast<ByteCount>(stream_.offset() - position);
  const bool too_long = soft_limit_.is_exceeded(limit, unsent, parts_.clock.steady());
  // What the backlog would keep in any case costs nothing.
  const bool too_much = limit.hard > 0 && unsent > std::max(limit.hard, parts_.settings.repl_backlog_size);
  if (!too_long && !too_much) return;
  ++parts_.counters.client_output_buffer_limit_disconnections;
  drop("it has passed client-output-buffer-limit");
}

void Replica::every_second() {
  if (state() == State::wait_bgsave) {
    // Either side sends empty lines while the other must wait for it.
    front_ += '\n';
    return;
  }
  const std::uint64_t heard = session_.link->details().bytes_read;
  if (std::exchange(bytes_read_, heard) != heard) last_interaction_ = parts_.clock.steady();
  const bool may_be_silent = state_ == State::online && !details_.uses_psync;
  if (!may_be_silent && lag() > parts_.settings.repl_timeout) drop("it has been silent for repl-timeout");
}

bool Replica::empty() const {
  if (state() == State::dropped) return true;
  if (!front_.empty()) return false;
  if (state_ == State::send_bulk) return pipe_ && !pipe_->has_more();
  return state_ != State::online || awaits_first_acknowledgement_ || position_ == stream_.offset();
}

ssize_t Replica::send(Transport& transport) {
  const Clock::Steady deadline = parts_.clock.tick() + std::exchange(time_to_send_, {});
  ssize_t total = send_piece(transport);
  for (ssize_t count = total; count > 0 && !empty() && parts_.clock.tick() < deadline;) {
    count = send_piece(transport);
    total += std::max<ssize_t>(count, 0);
  }
  return total;
}

ssize_t Replica::send_piece(Transport& transport) try {
  if (front_.empty() && state_ == State::send_bulk && !pipe_) read_rdb();
  const ssize_t count = !front_.empty() ? send_front(transport)
                        : pipe_         ? send_from_pipe(transport)
                                        : send_backlog(transport);
  if (count > 0) counters_.total_net_repl_output_bytes += static_cast<std::uint64_t>(count);
  is_flushing_ = !empty();
  return count;
} catch (const std::exception& error) {
  drop(error.what());
  errno = EIO;
  return -1;
}

ssize_t Replica::send_from_pipe(Transport& transport) {
  const std::string_view bytes = pipe_->front().substr(0, piece_size);
  iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t count = transport.send_parts({&part, 1});
  if (count <= 0) return count;
  last_progress_ = last_interaction_ = parts_.clock.steady();
  pipe_->consume(static_cast<std::size_t>(count));
  if (pipe_->is_at_end()) {
    front_ = end_mark_;
    pipe_.reset();
    rdb_.reset();
  }
  return count;
}

void Replica::read_rdb() {
  front_.resize(std::min(piece_size, rdb_->size() - rdb_read_));
  if (rdb_->file()->read(rdb_read_, front_) != front_.size())
    throw std::runtime_error("its snapshot has shrunk");
  rdb_read_ += front_.size();
}

ssize_t Replica::send_front(Transport& transport) {
  iovec part{front_.data() + front_sent_, front_.size() - front_sent_};
  const ssize_t count = transport.send_parts({&part, 1});
  if (count <= 0) return count;
  if (state_ == State::send_bulk) last_interaction_ = parts_.clock.steady();
  front_sent_ += static_cast<std::size_t>(count);
  if (front_sent_ < front_.size()) return count;
  front_.clear();
  front_sent_ = 0;
  if (state_ == State::send_bulk && !pipe_ && (!rdb_ || rdb_read_ == rdb_->size())) finish_full_sync();
  return count;
}

void Replica::finish_full_sync() {
  log::notice("Synchronization with replica {} succeeded", name());
  rdb_.reset();
  front_.shrink_to_fit();
  state_ = State::online;
  if (details_.is_rdb_only) session_.end(Session::Ending::after_reply);
}

ssize_t Replica::send_backlog(Transport& transport) {
  std::array<iovec, 4 * mebibyte / Backlog::block_size> buffer;
  // Enough to gain on the turn's writes, while catching up makes no pause.
  const auto maximum = 2 * static_cast<std::size_t>(std::max<Offset>(written_this_turn_, 0)) + piece_size;
  const std::span parts(buffer.data(), std::min(buffer.size(), maximum / Backlog::block_size));
  Offset& position = position_.value();
  if (!stream_.backlog().holds(position)) throw std::runtime_error("the backlog is gone");
  const ssize_t count = transport.send_parts({parts.data(), stream_.backlog().gather(position, parts)});
  if (count > 0) position += count;
  return count;
}

}  // namespace aerie

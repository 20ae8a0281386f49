#include "server/replication/primary_stream.h"

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "protocol/request_writer.h"
#include "server/command/command_table.h"
#include "server/command/errors.h"
#include "server/config/log_privacy.h"
#include "server/monitoring/memory_meter.h"
#include "server/persistence/persistence.h"
#include "server/session/sessions.h"

namespace aerie {
namespace {

// Where the last MULTI starts, among whole requests.
std::optional<std::size_t> find_last_multi(std::string_view requests) {
  protocol::RequestParser parser;
  protocol::ArgumentList words;
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < requests.size(); words.clear()) {
    const auto [status, length] = parser.parse(requests.substr(at), words, {.max_bulk_length = SIZE_MAX});
    if (status != protocol::ParseStatus::complete) break;
    if (words.size() == 1 && is_keyword(words[0], "multi")) found = at;
    at += length;
  }
  return found;
}

}  // namespace

PrimaryStream::PrimaryStream(const Parts& parts, ReplicationStream& stream, PrimaryLink& link,
                             OnError on_error)
    : parts_(parts),
      stream_(stream),
      link_(link),
      on_error_(std::move(on_error)),
      batch_(parts.engine, parts.dataset, parts.settings, parts.clock) {
  session_.db = stream.position().db;
  session_.reply.set_error_listener(this);
  parts.sessions.add(session_);
}

PrimaryStream::~PrimaryStream() { parts_.sessions.remove(session_); }

void PrimaryStream::advance(Clock::Steady deadline) {
  if (has_backlog_ || link_.input.size() > queued_) {
    parts_.clock.refresh();
    session_.last_active = link_.last_read_time();
    has_backlog_ = true;
    for (bool has_time = true; has_time && has_backlog();) {
      run_batch(deadline);
      has_time = parts_.clock.steady() < deadline;
      if (has_time && !has_backlog_) has_backlog_ = link_.receive_more();
    }
    parts_.sessions.note_memory(session_, session_.memory());
  }
  link_.set_reading(!has_backlog_);
  if (pass_synced_marks() || owes_acknowledgement_) acknowledge();
}

void PrimaryStream::run_batch(Clock::Steady deadline) {
  Batch::Result result;
  try {
    result = batch_.run(session_, parser_, link_.input.view().substr(queued_), deadline);
    if (lacks_database_) throw std::runtime_error("it writes to a database that is beyond 'databases'");
  } catch (...) {
    // There is no telling how much of it has been applied.
    stream_.forget();
    throw;
  }
  session_.output.clear();
  record(result.consumed);
  is_held_ = result.stop == Batch::Stop::held_by_gate;
  has_backlog_ = result.stop != Batch::Stop::needs_input;
  if (result.stop == Batch::Stop::malformed || result.stop == Batch::Stop::http)
    throw std::runtime_error("its stream is damaged");
  if (!stream_.is_kept()) throw std::runtime_error("there is no memory for its stream");
}

// `count` more bytes have been taken by the session.
void PrimaryStream::record(std::size_t count) {
  const std::string_view taken = link_.input.view().substr(0, queued_ + count);
  std::size_t applied = taken.size();
  if (session_.in_transaction()) {
    const std::optional<std::size_t> start = find_last_multi(taken.substr(queued_));
    applied = start ? queued_ + *start : 0;
  }
  queued_ = taken.size() - applied;
  if (applied == 0) return;
  stream_.relay(taken.substr(0, applied), session_.db);
  link_.input.consume(applied);
}

void PrimaryStream::on_error_reply(std::string_view text) {
  constexpr std::size_t longest_shown = 200;
  ++parts_.counters.total_error_replies;
  // After a SELECT that has failed, the writes would go to another database.
  if (text == errors::no_such_database) {
    lacks_database_ = true;
    stop();
  }
  const std::string cause(
      error_for_log(text.substr(0, text.find(", with args")).substr(0, longest_shown), parts_.settings));
  on_error_(session_.last_command ? "'" + session_.last_command->full_name + "': " + cause : cause);
}

// Whether more is known to be on the disk.
bool PrimaryStream::pass_synced_marks() {
  const AofWriter& writer = parts_.persistence.aof.writer;
  const Offset before = synced_;
  for (; !marks_.empty() && writer.has_file() && marks_.front().position <= writer.synced();
       marks_.pop_front())
    synced_ = marks_.front().offset;
  return synced_ != before;
}

void PrimaryStream::acknowledge() {
  constexpr std::size_t max_marks = 1024;
  Aof& aof = parts_.persistence.aof;
  if (std::exchange(owes_acknowledgement_, false) && aof.is_on()) {
    aof.writer.flush();
    if (marks_.size() == max_marks) marks_.pop_back();
    marks_.push_back({aof.writer.appended(), stream_.sound_offset()});
    pass_synced_marks();
  }
  std::vector<std::string> words{"REPLCONF", "ACK", std::to_string(stream_.sound_offset())};
  if (aof.is_on() && synced_ >= 0) words.insert(words.end(), {"FACK", std::to_string(synced_)});
  std::string request;
  // A primary that does not read is not sent more and more.
  if (takes_acknowledgements && !link_.has_unsent())
    protocol::append_command(request, std::span<const std::string>(words));
  link_.send(request);
}

}  // namespace aerie

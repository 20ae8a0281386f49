#include "server/net/connection.h"

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "server/net/connections.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using eventloop::Events;

// What a client may make the server hold before it has given the password.
constexpr std::size_t input_limit_before_auth = mebibyte;
constexpr std::size_t output_limit_before_auth = 17 * kibibyte;
// Copying more than this in one system call would be a pause.
constexpr std::size_t largest_transfer = mebibyte;

constexpr std::size_t long_request = 64 * kibibyte;
// Fresh memory for each long request would double its cost. What is kept goes within a second.
constexpr std::size_t max_buffer_kept = 32 * mebibyte;
constexpr std::string_view no_memory = "the system has no memory for its request";

}  // namespace

Connection::Connection(Connections& owner, Transport transport, SocketAddress peer)
    : owner_(owner), transport_(std::move(transport)), peer_(std::move(peer)) {
  watch(Events::readable);
}

Connection::~Connection() { owner_.loop_.remove_file(transport_.descriptor()); }

std::size_t Connection::memory() const {
  return sizeof(Connection) + input_.capacity() + session_.owned_memory();
}

void Connection::flush_soon() {
  if (!is_listed_to_flush_) owner_.list_to_flush(*this);
}

void Connection::resume() {
  is_held_by_gate_ = has_put_off_reading_ = false;
  session_.last_active = owner_.clock_.steady();
  was_resumed_ = has_backlog_ = !input_.empty();
  if (has_backlog_ && !is_listed_to_resume_) owner_.list_to_resume(*this);
  flush_soon();
}

void Connection::end() { flush_soon(); }

bool Connection::is_connected() const { return !has_peer_closed(transport_.descriptor()); }

LinkDetails Connection::details() const {
  return {.address = peer_.text(),
          .local_address = local_address(transport_.descriptor()).text(),
          .descriptor = transport_.descriptor(),
          .is_unix_socket = peer_.is_unix(),
          .is_local = peer_.is_loopback(),
          .waits_to_write = has(watched_, Events::writable),
          .input_size = input_.size(),
          .input_capacity = input_.capacity(),
          .bytes_read = bytes_read_,
          .bytes_written = bytes_written_};
}

void Connection::on_ready(int /*fd*/, Events ready) {
  if (has(ready, Events::readable) && !is_listed_to_read_) owner_.list_to_read(*this);
  if (has(ready, Events::writable)) flush_soon();
}

bool Connection::may_serve() const {
  return !is_serving_ && session_.ending == Session::Ending::no && !owner_.shutdown_.is_stopping();
}

std::span<char> Connection::read_buffer(std::span<char> shared_buffer) try {
  if (has_backlog_ || !may_serve()) return {};
  if (input_.empty()) [[likely]]
    return shared_buffer;
  if (is_held_briefly()) {
    has_put_off_reading_ = true;
    flush_soon();
    return {};
  }
  const std::size_t needed = parser_.bytes_needed(input_.size());
  if (needed == 0 || input_.size() + needed < long_request) return shared_buffer.first(long_request);
  sends_long_requests_ = true;
  const std::span<char> buffer = input_.reserve_tail(long_request, likely_rest(input_.size()));
  return buffer.first(std::min(buffer.size(), largest_transfer));
} catch (const std::bad_alloc&) {
  drop(no_memory);
  return {};
}

bool Connection::note_read(const eventloop::Read& read, std::span<char> shared_buffer) try {
  if (read.result <= 0) [[unlikely]] {
    note_failed_read(static_cast<int>(-read.result));
    return false;
  }
  const std::string_view bytes(read.room.data(), static_cast<std::size_t>(read.result));
  bytes_read_ += bytes.size();
  owner_.counters_.total_net_input_bytes += bytes.size();
  ++owner_.counters_.total_reads_processed;
  if (input_.empty()) [[likely]] {
    arrived_ = bytes;
    sends_long_requests_ = bytes.size() >= long_request;
    return true;
  }
  const std::size_t known_size = input_.size() + parser_.bytes_needed(input_.size());
  if (bytes.data() == shared_buffer.data()) {
    input_.append(bytes);
  } else {
    input_.commit(bytes.size());
  }
  // The bytes that pass the limit may also be those that finish the request. What follows them is not its.
  enforce_input_limit(std::min(known_size, input_.size()));
  return true;
} catch (const std::bad_alloc&) {
  drop(no_memory);
  return false;
}

bool Connection::is_held_briefly() const { return is_held_by_gate_ && !owner_.dataset_.is_paused; }

// 0 is the end of the stream.
void Connection::note_failed_read(int error) {
  if (can_be_retried(error)) return;
  // A client that has only stopped sending still gets the replies that there are.
  const bool is_waiting = session_.is_blocked || is_held_by_gate_;
  session_.end(error == 0 && !is_waiting ? Session::Ending::after_reply : Session::Ending::now);
}

void Connection::serve(Batch& batch) {
  const std::string_view arrived = std::exchange(arrived_, {});
  if (!may_serve()) return;
  is_serving_ = true;
  try {
    if (input_.empty()) [[likely]] {
      keep(arrived.substr(run(arrived, batch)));
    } else {
      input_.consume(run(input_.view(), batch), sends_long_requests_ ? max_buffer_kept : 0);
    }
  } catch (const std::bad_alloc&) {
    drop(no_memory);
  }
  is_serving_ = false;
  // What waits only for the server is not the client's fault, and no more is read meanwhile.
  if (!input_.empty() || session_.transaction->memory > 0)
    enforce_input_limit(has_backlog_ || is_held_briefly() ? 0 : input_.size());
  if (has_backlog_ && !is_listed_to_resume_) owner_.list_to_resume(*this);
  if (!session_.output.empty() || session_.output.overflowed() || write_has_failed_) flush_soon();
  owner_.account_for(*this);
}

void Connection::keep(std::string_view rest) {
  if (rest.empty()) [[likely]]
    return;
  if (const std::size_t likely = likely_rest(rest.size()))
    input_.reserve_tail(rest.size(), rest.size() + likely);
  input_.append(rest);
}

// Room for a long request to end in, which saves copying it as it grows. An announced length counts only once
// a sixteenth of it has come.
std::size_t Connection::likely_rest(std::size_t received) const {
  const std::size_t needed = parser_.bytes_needed(received);
  return received + needed >= long_request && needed / 15 <= received ? needed + long_request : 0;
}

// Gives the number of bytes that it has used.
std::size_t Connection::run(std::string_view input, Batch& batch) {
  session_.last_active = owner_.clock_.tick();
  was_resumed_ = has_backlog_ = false;
  if (input.empty() || is_held_by_gate_ || !session_.takes_requests()) return 0;

  const auto end = [this, start = session_.last_active, listed = std::ssize(owner_.to_flush_)] {
    const auto recipients = std::max<std::ptrdiff_t>(std::ssize(owner_.to_flush_) - listed, 0);
    return start + Connections::share + recipients * Connections::share_per_recipient;
  };
  std::size_t consumed = 0;
  Batch::Stop stop = Batch::Stop::more_to_parse;
  while (stop == Batch::Stop::more_to_parse && !has_backlog_) {
    apply_output_limit();
    const Batch::Result result = batch.run(session_, parser_, input.substr(consumed), end());
    consumed += result.consumed;
    stop = result.stop;
    has_backlog_ = stop == Batch::Stop::more_to_parse && owner_.clock_.steady() > end();
  }
  is_held_by_gate_ = stop == Batch::Stop::held_by_gate;
  if (stop == Batch::Stop::malformed) {
    log::verbose("Closing the client at {}: {}", peer_.text(), parser_.error());
    session_.reply.error(parser_.error());
    session_.end(Session::Ending::after_reply);
  } else if (stop == Batch::Stop::http) {
    owner_.warn_of_http(peer_);
    session_.end(Session::Ending::now);
  }
  return consumed;
}

void Connection::enforce_input_limit(std::size_t input_size) {
  const std::size_t limit =
      session_.is_authenticated() ? owner_.settings_.client_query_buffer_limit : input_limit_before_auth;
  if (input_size + session_.transaction->memory <= limit || session_.is_from_primary_or_aof()) return;
  if (session_.ending != Session::Ending::no) return;
  ++owner_.counters_.client_query_buffer_limit_disconnections;
  drop("it has passed client-query-buffer-limit");
}

const OutputLimit& Connection::output_limit() const {
  const OutputLimits& limits = owner_.settings_.client_output_buffer_limit;
  if (session_.is_replica || session_.login->is_internal) return limits.replica;
  return session_.is_subscribed() ? limits.pubsub : limits.normal;
}

std::size_t Connection::hard_output_limit() const {
  std::size_t limit = session_.is_authenticated() ? output_limit().hard : output_limit_before_auth;
  // As in Redis, one block is always allowed, so that a tiny limit does not lock everyone out.
  limit =
      limit == 0 ? protocol::OutputBuffer::unlimited : std::max(limit, protocol::OutputBuffer::block_size);
  // One reply can be big enough to need this before the command ends.
  if (const std::size_t for_all = owner_.memory_limit(); for_all > 0 && Connections::may_evict(session_)) {
    limit = std::min(limit, for_all);
  }
  return limit;
}

void Connection::apply_output_limit() {
  if (const std::size_t limit = hard_output_limit(); limit != session_.output.limit())
    session_.output.set_limit(limit);
}

void Connection::raise_output_limit() {
  if (hard_output_limit() > session_.output.limit()) apply_output_limit();
}

void Connection::enforce_output_limit() {
  if (session_.ending == Session::Ending::now) return;
  if (session_.output.overflowed() && session_.output.limit() == owner_.memory_limit())
    return owner_.evict(*this);
  const bool too_long =
      soft_limit_.is_exceeded(output_limit(), session_.output.size(), owner_.clock_.steady());
  if (!too_long && !session_.output.overflowed()) return;
  ++owner_.counters_.client_output_buffer_limit_disconnections;
  drop("it has passed client-output-buffer-limit");
}

std::string_view Connection::short_output() const {
  const protocol::OutputBuffer& output = session_.output;
  const bool is_plain = !output_source_ && !transport_.tls() && !is_serving_ && may_write();
  const std::string_view front = output.front();
  return is_plain && !output.overflowed() && front.size() == output.size() &&
                 front.size() <= output.block_size
             ? front
             : std::string_view();
}

void Connection::note_written(std::ptrdiff_t result) {
  if (result <= 0) [[unlikely]] {
    write_has_failed_ = !can_be_retried(static_cast<int>(-result));
    return;
  }
  const auto count = static_cast<std::size_t>(result);
  if (!output_source_) session_.output.consume(count);
  bytes_written_ += count;
  owner_.counters_.total_net_output_bytes += count;
  ++owner_.counters_.total_writes_processed;
  session_.last_active = owner_.clock_.steady();
}

void Connection::flush() {
  const protocol::OutputBuffer& output = session_.output;
  if (output_source_ && !output.empty() && !is_finished())
    drop("it is a replica, and a reply would damage its stream");
  if (may_write() && has_output() && !output.overflowed()) {
    const ssize_t count = output_source_ ? output_source_->send(transport_) : transport_.send(output);
    note_written(count > 0 ? count : -errno);
  }
  if (write_has_failed_) [[unlikely]] {
    session_.output.clear();
    if (output_source_ || !(has_backlog_ || is_held_briefly())) session_.stop_taking_requests();
  }
  apply_output_limit();
  enforce_output_limit();
  const bool reads = session_.ending == Session::Ending::no && !has_put_off_reading_;
  try {
    watch((reads ? Events::readable : Events::none) |
          (has_output() && !is_finished() ? Events::writable : Events::none));
  } catch (const std::system_error& error) {
    drop(error.what());
  }
}

void Connection::watch(Events events) {
  if (events == watched_) return;
  const Events added = without(events, watched_);
  const Events removed = without(watched_, events);
  if (added != Events::none) owner_.loop_.add_file(transport_.descriptor(), added, *this);
  if (removed != Events::none) owner_.loop_.remove_file(transport_.descriptor(), removed);
  watched_ = events;
}

bool Connection::is_finished() const {
  return session_.ending == Session::Ending::now ||
         (session_.ending == Session::Ending::after_reply && session_.output.empty());
}

bool Connection::has_been_idle_too_long() const {
  const bool may_idle = session_.is_blocked || is_held_by_gate_ || session_.is_subscribed() ||
                        session_.is_replica || session_.login->is_internal || session_.is_monitor ||
                        session_.is_from_primary_or_aof() || is_listed_to_read_;
  const std::chrono::seconds timeout = owner_.settings_.timeout;
  return timeout.count() > 0 && !may_idle && owner_.clock_.steady() - session_.last_active > timeout;
}

void Connection::drop(std::string_view cause) {
  log::warning("Closing the client id={} addr={} name={}: {}", session_.id.get(), peer_.text(),
               excerpt(session_.name, 128), cause);
  session_.end(Session::Ending::now);
}

}  // namespace aerie

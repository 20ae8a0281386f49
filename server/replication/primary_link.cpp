#include "server/replication/primary_link.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <utility>

#include "eventloop/event_loop.h"
#include "server/engine/engine.h"
#include "server/net/socket.h"
#include "server/net/tls_contexts.h"

namespace aerie {
namespace {

using eventloop::Events;

constexpr std::size_t largest_read = 128 * kibibyte;

}  // namespace

Uplink::Uplink(const ReplicationParts& parts, ReplicationCounters& counters,
               std::shared_ptr<const Resolver::Answer> answer)
    : parts_(parts), counters_(counters), answer_(std::move(answer)), last_heard_(parts.clock.tick()) {}

Uplink::~Uplink() { parts_.loop.remove_file(watched_fd_); }

void Uplink::watch(int fd, Events events) {
  if (fd == watched_fd_ && events == watched_) return;
  parts_.loop.remove_file(watched_fd_);
  watched_fd_ = fd;
  watched_ = events;
  if (events != Events::none) parts_.loop.add_file(fd, events, *this);
}

void Uplink::fail(std::string_view cause) {
  if (std::exchange(stage_, Stage::failed) != Stage::failed) error_ = cause;
  watch(-1, Events::none);
}

void Uplink::advance() {
  if (stage_ != Stage::resolving || !answer_->is_ready) return;
  if (!answer_->addresses) return fail(answer_->error);
  next_address_ = answer_->addresses.get();
  stage_ = Stage::connecting;
  connect_next(0);
}

void Uplink::connect_next(int last_error) {
  watch(-1, Events::none);
  while (const addrinfo* address = next_address_) {
    next_address_ = address->ai_next;
    connecting_.reset(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int fd = connecting_.get();
    if (fd >= 0 && bind_source(fd) &&
        (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS))
      return watch(fd, Events::writable);
    last_error = errno;
  }
  fail(std::strerror(last_error));
}

// False, with errno, if this socket cannot have the address of `bind-source-addr`.
bool Uplink::bind_source(int socket) const {
  if (parts_.settings.bind_source_addr.empty()) return true;
  const Resolver::Answer source = Resolver::parse({parts_.settings.bind_source_addr, 0});
  if (!source.addresses) throw std::runtime_error("bind-source-addr is not a numeric address");
  return bind(socket, source.addresses->ai_addr, source.addresses->ai_addrlen) == 0;
}

void Uplink::on_ready(int /*fd*/, Events /*ready*/) try {
  switch (stage_) {
    case Stage::connecting: return finish_connecting();
    case Stage::securing: return secure();
    // While a script is busy nobody takes the input, and the script itself may lie in it.
    default: return parts_.engine.is_running() ? set_reading(false) : receive();
  }
} catch (const std::exception& error) {
  fail(error.what());
}

void Uplink::finish_connecting() {
  const int fd = connecting_.get();
  if (const int error = pending_error(fd)) return connect_next(error);
  set_nodelay(fd);
  set_keepalive(fd, parts_.settings.tcp_keepalive);
  received_.resize(largest_read);
  auto tls = parts_.settings.tls_replication ? parts_.tls.wrap(fd, TlsStream::Role::client) : nullptr;
  transport_.emplace(std::move(connecting_), std::move(tls));
  stage_ = Stage::securing;
  secure();
}

void Uplink::secure() {
  const Transport& transport = transport_.value();
  const Events awaited = transport.tls() ? transport.tls()->handshake() : Events::none;
  if (awaited == Events::none) stage_ = Stage::open;
  watch(transport.descriptor(), is_open() ? Events::readable : awaited);
}

void Uplink::set_reading(bool reads) {
  if (!is_open()) return;
  if (watched_ == Events::none) last_heard_ = parts_.clock.tick();
  watch(watched_fd_, reads ? Events::readable : Events::none);
}

bool Uplink::has_timed_out() const {
  return parts_.clock.steady() - last_heard_ > parts_.settings.repl_timeout;
}

bool Uplink::receive_more() {
  const std::uint64_t before = bytes_read_;
  if (is_open() && may_have_more_) receive();
  return bytes_read_ > before;
}

void Uplink::receive() {
  constexpr ssize_t largest_tls_record = 16 * kibibyte;
  const ssize_t count = transport_.value().receive(received_);
  may_have_more_ = count >= largest_tls_record;
  if (count == 0) return fail("it has closed the connection");
  if (count < 0) return can_be_retried(errno) ? void() : fail(std::strerror(errno));
  const auto size = static_cast<std::size_t>(count);
  input.append({received_.data(), size});
  last_heard_ = parts_.clock.tick();
  bytes_read_ += size;
  counters_.total_net_repl_input_bytes += size;
  parts_.counters.total_net_input_bytes += size;
}

void Uplink::send(std::string_view bytes) {
  unsent_ += bytes;
  while (is_open() && !unsent_.empty()) {
    const ssize_t count = transport_.value().send(std::string_view(unsent_));
    // A broken connection is left for reading to find, after all that has come before the break.
    if (count < 0) return can_be_retried(errno) ? void() : unsent_.clear();
    unsent_.erase(0, static_cast<std::size_t>(count));
    bytes_written_ += static_cast<std::uint64_t>(count);
  }
}

LinkDetails Uplink::details() const {
  const int fd = transport_ ? transport_->descriptor() : -1;
  const SocketAddress peer = peer_address(fd);
  return {.address = peer.text(),
          .local_address = local_address(fd).text(),
          .descriptor = fd,
          .is_local = peer.is_loopback(),
          .input_size = input.size(),
          .input_capacity = input.capacity(),
          .bytes_read = bytes_read_,
          .bytes_written = bytes_written_};
}

}  // namespace aerie

#include "server/cluster/bus_link.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "server/cluster/bus.h"
#include "server/net/socket.h"

namespace aerie::cluster {

using eventloop::Events;

void BusLink::accept(Transport transport) {
  is_inbound_ = true;
  TlsStream* tls = transport.tls();
  adopt(std::move(transport));
  if (!tls) return open();
  // Whoever is on the bus can reconfigure the cluster, so tls-auth-clients has no say here.
  tls->ask_for_certificate();
  stage_ = Stage::securing;
  watch(descriptor(), Events::readable);
}

void BusLink::dial(std::shared_ptr<const Resolver::Answer> answer, Dialer::Options options) {
  answer_ = std::move(answer);
  options_ = std::move(options);
  advance();
}

void BusLink::advance() {
  if (stage_ != Stage::resolving || !answer_->is_ready) return;
  if (!answer_->addresses) throw std::runtime_error(answer_->error);
  dialer_.emplace(answer_->addresses, options_);
  stage_ = Stage::dialing;
  go_on_dialing();
}

void BusLink::on_ready(int /*fd*/, Events ready) try {
  if (stage_ == Stage::dialing) return go_on_dialing();
  if (stage_ == Stage::securing) return go_on_securing();
  if (has(ready, Events::writable)) {
    // Only the Bus knows whether anything may leave now.
    watch(descriptor(), Events::readable);
    bus_.flush_soon(*this);
  }
  if (has(ready, Events::readable)) receive();
} catch (const std::exception& error) {
  bus_.fail(*this, error);
}

void BusLink::go_on_dialing() {
  watch(-1, Events::none);
  Dialer& dialer = dialer_.value();
  if (const Events awaited = dialer.advance(); awaited != Events::none)
    return watch(dialer.descriptor(), awaited);
  adopt(dialer.take());
  open();
}

void BusLink::go_on_securing() {
  TlsStream& tls = *transport_.value().tls();
  if (const Events awaited = tls.handshake(); awaited != Events::none) return watch(descriptor(), awaited);
  if (!tls.has_peer_certificate()) throw MalformedMessage("it has shown no certificate");
  open();
}

void BusLink::adopt(Transport transport) {
  const SocketAddress peer = peer_address(transport.descriptor());
  if (peer.family == SocketAddress::Family::unknown) throw std::runtime_error("it has been reset");
  peer_ip = peer.host;
  local_ip = local_address(transport.descriptor()).host;
  transport_.emplace(std::move(transport));
}

void BusLink::open() {
  stage_ = Stage::open;
  watch(descriptor(), Events::readable);
  bus_.on_open(*this);
}

void BusLink::receive() {
  // Enough to keep up with a stream of published messages.
  constexpr int max_reads = 8;
  std::array<char, 64 * kibibyte> buffer;
  for (int left = max_reads; left > 0 && is_open(); --left) {
    const ssize_t count = transport_.value().receive(buffer);
    if (count < 0 && can_be_retried(errno)) return;
    if (count <= 0)
      throw std::runtime_error(count == 0 ? "the other node has closed it" : std::strerror(errno));
    input.append({buffer.data(), static_cast<std::size_t>(count)});
    bus_.on_input(*this);
    if (static_cast<std::size_t>(count) < buffer.size() / 4) return;
  }
}

void BusLink::flush() {
  if (output.overflowed()) throw std::bad_alloc();
  if (!is_open() || output.empty()) return;
  const ssize_t count = transport_.value().send(output);
  if (count < 0 && !can_be_retried(errno)) throw std::runtime_error(std::strerror(errno));
  if (count > 0) output.consume(static_cast<std::size_t>(count));
  watch(descriptor(), output.empty() ? Events::readable : Events::both);
}

void BusLink::shut() {
  stage_ = Stage::shut;
  watch(-1, Events::none);
}

void BusLink::watch(int fd, Events events) {
  if (fd == watched_fd_ && events == watched_) return;
  loop_.remove_file(watched_fd_);
  watched_fd_ = fd;
  watched_ = events;
  if (events != Events::none) loop_.add_file(fd, events, *this);
}

}  // namespace aerie::cluster

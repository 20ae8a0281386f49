#include "server/net/dialer.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "server/net/resolver.h"
#include "server/net/socket.h"

namespace aerie {

using eventloop::Events;

Events Dialer::advance() {
  if (!transport_) {
    if (const int error = socket_ ? pending_error(socket_.get()) : ENOTCONN) {
      connect_next(error);
      return Events::writable;
    }
    const int fd = socket_.get();
    set_nodelay(fd);
    set_keepalive(fd, options_.keepalive);
    auto tls = options_.tls ? options_.tls->wrap(fd, TlsStream::Role::client) : nullptr;
    // RFC 6066 allows no numeric address there.
    if (tls && !options_.host.empty() && !Resolver::parse({options_.host, 0}).addresses)
      tls->set_server_name(options_.host);
    transport_.emplace(std::move(socket_), std::move(tls));
  }
  return transport_->tls() ? transport_->tls()->handshake() : Events::none;
}

void Dialer::connect_next(int last_error) {
  while (const addrinfo* address = next_address_) {
    next_address_ = address->ai_next;
    socket_.reset(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (socket_ && bind_source() &&
        (connect(socket_.get(), address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS))
      return;
    last_error = errno;
  }
  throw std::runtime_error(std::strerror(last_error));
}

// False, with errno, if this socket cannot have that address.
bool Dialer::bind_source() const {
  if (options_.source.empty()) return true;
  const Resolver::Answer source = Resolver::parse({options_.source, 0});
  if (!source.addresses) throw std::runtime_error("bind-source-addr is not a numeric address");
  return bind(socket_.get(), source.addresses->ai_addr, source.addresses->ai_addrlen) == 0;
}

}  // namespace aerie

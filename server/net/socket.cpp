#include "server/net/socket.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

namespace aerie {
namespace {

using Family = SocketAddress::Family;

SocketAddress address_from(decltype(getsockname) query, int socket) {
  union {
    sockaddr_storage storage;  // Longer than any path, which is therefore terminated.
    sockaddr any;
    sockaddr_in ipv4;
    sockaddr_in6 ipv6;
    sockaddr_un local;
  } address{};
  socklen_t length = sizeof address;
  if (query(socket, &address.any, &length) != 0) return {};
  char host[INET6_ADDRSTRLEN];
  switch (address.any.sa_family) {
    case AF_INET:
      return {inet_ntop(AF_INET, &address.ipv4.sin_addr, host, sizeof host), ntohs(address.ipv4.sin_port),
              Family::ipv4};
    case AF_INET6:
      return {inet_ntop(AF_INET6, &address.ipv6.sin6_addr, host, sizeof host), ntohs(address.ipv6.sin6_port),
              Family::ipv6};
    case AF_UNIX: return {address.local.sun_path, 0, Family::unix_socket};
    default: return {};
  }
}

}  // namespace

std::string SocketAddress::text() const {
  return family == Family::ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool SocketAddress::is_loopback() const {
  switch (family) {
    case Family::unix_socket: return true;
    case Family::ipv4: return host.starts_with("127.");
    case Family::ipv6: return host == "::1" || host.starts_with("::ffff:127.");
    case Family::unknown: break;
  }
  return false;
}

SocketAddress peer_address(int socket) {
  const SocketAddress peer = address_from(getpeername, socket);
  return peer.is_unix() ? local_address(socket) : peer;
}

SocketAddress local_address(int socket) { return address_from(getsockname, socket); }

bool set_socket_option(int socket, int level, int option, int value) {
  return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

bool has_peer_closed(int socket) {
  pollfd state{.fd = socket, .events = POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

int pending_error(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

bool set_nodelay(int socket, bool enabled) {
  return set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, enabled ? 1 : 0);
}

bool set_keepalive(int socket, std::chrono::seconds idle) {
  if (idle <= std::chrono::seconds::zero()) return set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 0);
  constexpr int probes = 3;
  constexpr std::chrono::seconds longest_idle{32767};  // Linux refuses more.
  const auto seconds = static_cast<int>(std::min(idle, longest_idle).count());
  return set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1) &&
         set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, seconds) &&
         set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / probes, 1)) &&
         set_socket_option(socket, IPPROTO_TCP, TCP_KEEPCNT, probes);
}

}  // namespace aerie

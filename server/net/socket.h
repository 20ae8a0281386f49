#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <string>

namespace aerie {

// One end of a connection.
struct SocketAddress {
  enum class Family : std::uint8_t { unknown, ipv4, ipv6, unix_socket };

  std::string host = "?";  // A numeric address, or a Unix socket's path.
  std::uint16_t port = 0;
  Family family = Family::unknown;

  // As CLIENT LIST shows it: "10.0.0.7:6379", "[::1]:6379" or "/run/aerie.sock:0".
  std::string text() const;
  bool is_unix() const { return family == Family::unix_socket; }
  // Whether the end is on this machine for certain: a Unix socket, 127.0.0.0/8 or ::1.
  bool is_loopback() const;
};

// The family is unknown if the socket has no such end (any more). Both ends of a Unix socket have the
// server's path.
SocketAddress peer_address(int socket);
SocketAddress local_address(int socket);

// These are for TCP sockets, and return whether the system agreed.
bool set_nodelay(int socket, bool enabled = true);
// Probes a peer that has been silent for `idle`, and gives it up after as long again. Zero turns probing off.
bool set_keepalive(int socket, std::chrono::seconds idle);

bool set_socket_option(int socket, int level, int option, int value);

// Also while some of its bytes are still unread.
bool has_peer_closed(int socket);
// Why a non-blocking connect() has failed, or 0.
int pending_error(int socket);
inline bool can_be_retried(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace aerie

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "server/config/settings.h"
#include "server/net/socket.h"
#include "server/process/log_throttle.h"

namespace aerie {

// Listens on one TCP port, at any number of addresses, and on a Unix socket, and hands on what it accepts.
//
// Out of descriptors, it turns waiting clients away with an error, then rests: the listening sockets would
// otherwise stay readable and make the loop spin.
class Listener final : private eventloop::FileHandler {
 public:
  // Gets a non-blocking socket. If it throws, the connection is dropped and the listener goes on.
  using OnAccept = std::function<void(eventloop::FileDescriptor socket, const SocketAddress& peer)>;

  static constexpr std::chrono::milliseconds rest{100};
  static constexpr std::chrono::seconds warning_interval{30};
  static constexpr int refusals_per_rest = 100;

  // `on_refusal` is told of each connection that is turned away for lack of descriptors.
  Listener(eventloop::EventLoop& loop, OnAccept on_accept, std::function<void()> on_refusal);
  ~Listener() override;

  // Replaces the TCP sockets; port 0 means none. Throws std::runtime_error with the address and the cause,
  // and then still listens where it did.
  void listen_tcp(const std::vector<BindAddress>& addresses, int port, int backlog);

  // Replaces the Unix socket; an empty path means none. A socket file that is already there is replaced, any
  // other file is an error. Permissions of 0 leave them to the umask. Throws std::runtime_error.
  void listen_unix(const std::string& path, unsigned permissions, int backlog, const std::string& group = "");

  // Stops listening, and removes the Unix socket's file.
  void close();

  // How many connections one socket may accept in a turn of the loop.
  void set_accepts_per_turn(std::uint32_t limit) { accepts_per_turn_ = limit; }

  // What those who are turned away are sent, for a protocol other than RESP.
  void set_refusal(std::string bytes) { refusal_ = std::move(bytes); }

  // Where it listens.
  std::vector<SocketAddress> addresses() const;

 private:
  struct TcpPlace {
    std::vector<BindAddress> addresses;
    int port = 0;
    int backlog = 0;
    bool operator==(const TcpPlace&) const = default;
  };

  void open_tcp(const TcpPlace& place);
  void close_tcp();
  void close_unix();
  std::vector<int> sockets() const;
  void watch_sockets();

  void on_ready(int fd, eventloop::Events ready) override;
  void hand_on(eventloop::FileDescriptor socket);
  void handle_shortage(int fd, int error);
  void refuse(const eventloop::FileDescriptor& socket) const;
  void refuse_waiting(int fd);
  void start_resting();
  void warn(std::string_view cause);

  eventloop::EventLoop& loop_;
  OnAccept on_accept_;
  std::function<void()> on_refusal_;
  std::uint32_t accepts_per_turn_ = 10;
  std::string refusal_ = "-ERR max number of clients reached\r\n";

  TcpPlace tcp_place_;
  std::vector<eventloop::FileDescriptor> tcp_sockets_;
  eventloop::FileDescriptor unix_socket_;
  std::string unix_path_;  // Absolute, since the working directory can change.

  eventloop::FileDescriptor spare_;  // Given up for a moment, to accept a client and tell it why not.
  eventloop::TimerId rest_timer_{};
  LogThrottle warnings_{warning_interval};
};

}  // namespace aerie

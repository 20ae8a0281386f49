#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string_view>

#include "eventloop/event_loop.h"
#include "eventloop/file_descriptor.h"
#include "server/net/socket.h"
#include "server/net/tls_contexts.h"
#include "server/net/transport.h"
#include "server/process/log_throttle.h"

namespace aerie {

// Clients that have connected to the TLS port, until their handshake is done. One that stalls costs the
// others nothing, and a crowd of them gets a bounded share of each turn of the loop.
class TlsHandshakes {
 public:
  // If it throws, the connection is dropped.
  using OnDone = std::function<void(Transport, const SocketAddress& peer)>;

  static constexpr std::chrono::seconds timeout{30};
  // No step starts after this much of a turn has gone into handshakes.
  static constexpr std::chrono::microseconds share{500};

  TlsHandshakes(eventloop::EventLoop& loop, const TlsContexts& contexts, OnDone on_done);
  TlsHandshakes(const TlsHandshakes&) = delete;
  ~TlsHandshakes();

  void begin(eventloop::FileDescriptor socket, const SocketAddress& peer);
  // Drops the oldest until there are at most `count`.
  void keep_at_most(std::size_t count);

 private:
  class Handshake;

  static constexpr std::chrono::seconds warning_interval{5};

  void warn(const SocketAddress& peer, std::string_view cause);

  eventloop::EventLoop& loop_;
  const TlsContexts& contexts_;
  OnDone on_done_;
  std::list<Handshake> handshakes_;
  // Each round has one share.
  std::uint64_t round_ = 1;
  std::chrono::nanoseconds spent_{0};
  LogThrottle warnings_{warning_interval};
};

}  // namespace aerie

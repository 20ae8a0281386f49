#pragma once

#include <netdb.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "eventloop/events.h"
#include "eventloop/file_descriptor.h"
#include "server/net/tls_contexts.h"
#include "server/net/transport.h"

namespace aerie {

// The one way to dial out. It tries a host's addresses in turn and then makes the TLS handshake, and never
// waits: its owner does that, in the event loop or in poll().
class Dialer {
 public:
  struct Options {
    // A numeric address to connect from, or empty.
    std::string source;
    std::chrono::seconds keepalive{0};
    // Null for a plain connection.
    const TlsContexts* tls = nullptr;
    // What the addresses were looked up by. With TLS, a name is sent to the server.
    std::string host;
  };

  Dialer(std::shared_ptr<const addrinfo> addresses, Options options)
      : addresses_(std::move(addresses)), next_address_(addresses_.get()), options_(std::move(options)) {}

  // To be called first, and then whenever descriptor() is ready for what the last call gave. Gives `none`
  // once the connection is made. It may close the descriptor and go on with another, so nothing may be
  // watching that meanwhile. Throws a std::runtime_error with the cause if no address is left, or TLS fails.
  eventloop::Events advance();
  int descriptor() const { return transport_ ? transport_->descriptor() : socket_.get(); }
  Transport take() { return std::move(transport_.value()); }

 private:
  void connect_next(int last_error);
  bool bind_source() const;

  std::shared_ptr<const addrinfo> addresses_;
  const addrinfo* next_address_;
  Options options_;
  eventloop::FileDescriptor socket_;
  std::optional<Transport> transport_;
};

}  // namespace aerie

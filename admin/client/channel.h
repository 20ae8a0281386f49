#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "admin/client/url.h"
#include "eventloop/events.h"
#include "server/net/transport.h"

namespace aerie::admin {

struct TlsFiles {
  // Without it, the system's authorities are trusted.
  std::string ca_certificate;
  std::string certificate;
  std::string key;
};

// The bytes to and from a server, on a connection that waits. Unlike the server's own TLS client, it checks
// that the certificate is for the URL's host. Each function throws a std::runtime_error, at the latest at its
// deadline, or soon after another thread has requested `stop`.
class Channel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  Channel(const Url& url, const TlsFiles& files, Deadline deadline, std::stop_token stop);

  void send(std::string_view bytes, Deadline deadline);
  // Appends at least one byte.
  void receive(std::string& bytes, Deadline deadline);

 private:
  void shake_hands(Deadline deadline);
  void await(int descriptor, eventloop::Events events, Deadline deadline) const;
  // After an OpenSSL call that gave `result`, waits until it is worth making again.
  void await_tls(int result, Deadline deadline) const;
  void await_socket(eventloop::Events events, Deadline deadline) const;

  std::stop_token stop_;
  std::optional<Transport> socket_;
  // Null for a plain connection.
  std::shared_ptr<SSL> tls_;
};

}  // namespace aerie::admin

#pragma once

#include <openssl/types.h>
#include <sys/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "eventloop/events.h"

namespace aerie {

// TLS on a connected, non-blocking socket, which must outlive it. TlsContexts makes them.
//
// After the handshake, receive() and send() behave as recv() and send() do, errno included, and the socket is
// watched as a plain one would be: nothing that could be read stays hidden in the stream.
class TlsStream {
 public:
  enum class Role : bool { server, client };
  static constexpr std::size_t min_read_size = std::size_t{32} * 1024;

  // Throws a TlsError.
  TlsStream(SSL_CTX& context, Role role, int socket);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  // Tells the peer that the end is meant, if the socket has room for that.
  ~TlsStream();

  // For a client, before the handshake: names the host that it means to reach (SNI).
  void set_server_name(const std::string& host);

  // For a server, before the handshake: asks for the client's certificate whatever the settings say. A
  // resumed session may still have none, so has_peer_certificate() decides.
  void ask_for_certificate();
  bool has_peer_certificate() const;
  // Goes as far as it can, and gives what to wait for before the next call: `none` when it is done. Throws a
  // TlsError.
  eventloop::Events handshake();
  // From the peer's certificate, if it has shown one.
  std::optional<std::string> peer_common_name() const;

  // `buffer` has at least `min_read_size` bytes.
  ssize_t receive(std::span<char> buffer);
  // Takes a record's worth at most. After EAGAIN, the next call must start with the same bytes.
  ssize_t send(std::string_view bytes);

 private:
  // OpenSSL's way to the socket.
  struct Bio;
  struct Free {
    void operator()(SSL* ssl) const;
  };

  ssize_t outcome_of_failed_transfer();

  int socket_;
  // How much more OpenSSL may take from the socket during this call.
  std::size_t read_allowance_ = 0;
  bool peer_has_closed_ = false;
  bool is_broken_ = false;
  std::unique_ptr<SSL, Free> ssl_;
};

}  // namespace aerie

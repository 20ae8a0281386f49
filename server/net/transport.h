#pragma once

#include <sys/socket.h>

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "eventloop/file_descriptor.h"
#include "protocol/output_buffer.h"
#include "server/net/tls_stream.h"

namespace aerie {

// A connected, non-blocking socket, with or without TLS. Transfers give what recv() and send() would, errno
// included. With TLS they may start once its handshake is done.
class Transport {
 public:
  explicit Transport(eventloop::FileDescriptor socket, std::unique_ptr<TlsStream> tls = nullptr)
      : socket_(std::move(socket)), tls_(std::move(tls)) {}
  Transport(Transport&&) noexcept = default;
  // It would close the socket under the stream.
  Transport& operator=(Transport&&) = delete;

  int descriptor() const { return socket_.get(); }
  // Null if plain.
  TlsStream* tls() const { return tls_.get(); }

  // `buffer` has at least TlsStream::min_read_size bytes.
  ssize_t receive(std::span<char> buffer) {
    if (tls_) [[unlikely]]
      return tls_->receive(buffer);
    return recv(descriptor(), buffer.data(), buffer.size(), 0);
  }
  // Whatever these do not take must be the start of the next call's bytes.
  ssize_t send(std::string_view bytes) {
    if (tls_) [[unlikely]]
      return tls_->send(bytes);
    return ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  // From the front of the buffer, and no more than can be sent without a pause.
  ssize_t send(const protocol::OutputBuffer& output);
  ssize_t send_parts(std::span<iovec> parts);

 private:
  ssize_t send_encrypted(std::span<iovec> parts);

  eventloop::FileDescriptor socket_;
  std::unique_ptr<TlsStream> tls_;
};

}  // namespace aerie

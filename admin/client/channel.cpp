#include "admin/client/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "server/net/dialer.h"
#include "server/net/resolver.h"
#include "server/net/socket.h"
#include "server/net/tls_error.h"

namespace aerie::admin {
namespace {

using eventloop::Events;

constexpr const char* closed = "the server closed the connection";

void require(bool succeeded, const std::string& failure) {
  if (!succeeded) throw TlsError(failure);
}

std::shared_ptr<SSL> make_tls_client(const std::string& host, const TlsFiles& files) {
  const std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  require(context != nullptr, "can't start TLS");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (files.ca_certificate.empty()) {
    require(SSL_CTX_set_default_verify_paths(context) == 1, "can't find the system's authorities");
  } else {
    require(SSL_CTX_load_verify_file(context, files.ca_certificate.c_str()) == 1,
            "can't use --cacert " + files.ca_certificate);
  }
  if (!files.certificate.empty()) {
    require(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) == 1,
            "can't use --cert " + files.certificate);
    require(SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) == 1,
            "can't use --key " + files.key);
  }

  std::shared_ptr<SSL> client(SSL_new(context), SSL_free);
  require(client != nullptr, "can't start TLS");
  // An address is matched against the certificate's addresses, and may not be sent as SNI.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(client.get()), host.c_str()) != 1) {
    require(SSL_set1_host(client.get(), host.c_str()) == 1 &&
                SSL_set_tlsext_host_name(client.get(), host.c_str()) == 1,
            "can't use the host's name for TLS");
  }
  ERR_clear_error();
  return client;
}

}  // namespace

Channel::Channel(const Url& url, const TlsFiles& files, Deadline deadline, std::stop_token stop)
    : stop_(std::move(stop)), tls_(url.uses_tls ? make_tls_client(url.host, files) : nullptr) {
  const Resolver::Answer answer = Resolver::look_up_now({url.host, url.port});
  if (!answer.addresses) throw std::runtime_error(answer.error);
  Dialer dialer(answer.addresses, {});
  for (Events awaited; (awaited = dialer.advance()) != Events::none;)
    await(dialer.descriptor(), awaited, deadline);
  socket_.emplace(dialer.take());
  if (tls_) shake_hands(deadline);
}

void Channel::shake_hands(Deadline deadline) {
  SSL_set_fd(tls_.get(), socket_->descriptor());
  for (int result = 0; (result = SSL_connect(tls_.get())) != 1;) {
    if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
      throw std::runtime_error(std::string("the server's certificate is refused: ") +
                               X509_verify_cert_error_string(verdict));
    }
    await_tls(result, deadline);
  }
}

void Channel::await(int descriptor, Events events, Deadline deadline) const {
  constexpr std::chrono::milliseconds between_stop_checks(100);
  pollfd wanted{descriptor, events == Events::readable ? short{POLLIN} : short{POLLOUT}, 0};
  while (!stop_.stop_requested()) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) break;
    const int ready = poll(&wanted, 1, static_cast<int>(std::min(left, between_stop_checks).count()));
    if (ready > 0) return;
    if (ready < 0 && errno != EINTR) break;
  }
  throw std::runtime_error("the server did not answer in time");
}

void Channel::await_tls(int result, Deadline deadline) const {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ: return await(socket_->descriptor(), Events::readable, deadline);
    case SSL_ERROR_WANT_WRITE: return await(socket_->descriptor(), Events::writable, deadline);
    case SSL_ERROR_SSL: throw TlsError("TLS failed");
    default: throw std::runtime_error(closed);
  }
}

void Channel::await_socket(Events events, Deadline deadline) const {
  if (!can_be_retried(errno)) throw std::runtime_error(std::strerror(errno));
  await(socket_->descriptor(), events, deadline);
}

void Channel::send(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, TlsStream::min_read_size);
    const ssize_t count =
        tls_ ? SSL_write(tls_.get(), part.data(), static_cast<int>(part.size())) : socket_->send(part);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (tls_) {
      await_tls(static_cast<int>(count), deadline);
    } else {
      await_socket(Events::writable, deadline);
    }
  }
}

void Channel::receive(std::string& bytes, Deadline deadline) {
  std::array<char, TlsStream::min_read_size> block;
  while (true) {
    const ssize_t count =
        tls_ ? SSL_read(tls_.get(), block.data(), static_cast<int>(block.size())) : socket_->receive(block);
    if (count > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
      return;
    }
    if (tls_) {
      await_tls(static_cast<int>(count), deadline);
    } else if (count == 0) {
      throw std::runtime_error(closed);
    } else {
      await_socket(Events::readable, deadline);
    }
  }
}

}  // namespace aerie::admin

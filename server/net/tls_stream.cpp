#include "server/net/tls_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/invariant.h"
#include "server/net/socket.h"
#include "server/net/tls_error.h"

namespace aerie {
namespace {

using eventloop::Events;

// The most that OpenSSL can hold between two reads: a record that lacks its last byte.
constexpr std::size_t max_held = SSL3_RT_MAX_PACKET_SIZE;
static_assert(max_held < TlsStream::min_read_size);

}  // namespace

// Unlike OpenSSL's own, it stops at the allowance, never asks a drained socket again, and raises no SIGPIPE.
struct TlsStream::Bio {
  static TlsStream& owner(BIO* bio) { return *static_cast<TlsStream*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* buffer, int size) {
    TlsStream& stream = owner(bio);
    BIO_clear_retry_flags(bio);
    const std::size_t wanted = std::min(static_cast<std::size_t>(size), stream.read_allowance_);
    const ssize_t count = wanted > 0 ? ::recv(stream.socket_, buffer, wanted, 0) : -1;
    if (count < 0 && (wanted == 0 || can_be_retried(errno))) BIO_set_retry_read(bio);
    stream.read_allowance_ = count == static_cast<ssize_t>(wanted) ? stream.read_allowance_ - wanted : 0;
    stream.peer_has_closed_ |= count == 0;
    return static_cast<int>(count);
  }

  static int write(BIO* bio, const char* bytes, int size) {
    BIO_clear_retry_flags(bio);
    const ssize_t count = ::send(owner(bio).socket_, bytes, static_cast<std::size_t>(size), MSG_NOSIGNAL);
    if (count < 0 && can_be_retried(errno)) BIO_set_retry_write(bio);
    return static_cast<int>(count);
  }

  static long control(BIO* bio, int request, long /*number*/, void* /*pointer*/) {
    return request == BIO_CTRL_FLUSH || (request == BIO_CTRL_EOF && owner(bio).peer_has_closed_);
  }

  static BIO_METHOD* make_method() {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "aerie socket");
    if (!method) throw TlsError("can't start TLS");
    BIO_meth_set_read(method, read);
    BIO_meth_set_write(method, write);
    BIO_meth_set_ctrl(method, control);
    return method;
  }
};

void TlsStream::Free::operator()(SSL* ssl) const { SSL_free(ssl); }

TlsStream::TlsStream(SSL_CTX& context, Role role, int socket) : socket_(socket), ssl_(SSL_new(&context)) {
  static const BIO_METHOD* const method = Bio::make_method();
  BIO* const bio = ssl_ ? BIO_new(method) : nullptr;
  if (!bio) throw TlsError("can't start TLS");
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
  // Without renegotiation a write never waits to read. Requests carry their lengths, so a cut cannot pass for
  // an end.
  SSL_set_options(ssl_.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_set_mode(ssl_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                               SSL_MODE_RELEASE_BUFFERS);
  if (role == Role::server) {
    SSL_set_accept_state(ssl_.get());
  } else {
    SSL_set_connect_state(ssl_.get());
  }
}

TlsStream::~TlsStream() {
  if (!is_broken_ && SSL_is_init_finished(ssl_.get()) && SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

void TlsStream::ask_for_certificate() { SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr); }

bool TlsStream::has_peer_certificate() const { return SSL_get0_peer_certificate(ssl_.get()) != nullptr; }

void TlsStream::set_server_name(const std::string& host) {
  if (SSL_set_tlsext_host_name(ssl_.get(), host.c_str()) != 1) throw TlsError("can't send the host's name");
}

Events TlsStream::handshake() {
  read_allowance_ = min_read_size;
  const int result = SSL_do_handshake(ssl_.get());
  switch (SSL_get_error(ssl_.get(), result)) {
    case SSL_ERROR_WANT_READ: return Events::readable;
    case SSL_ERROR_WANT_WRITE: return Events::writable;
    case SSL_ERROR_NONE:
      // Only now, or the handshake could take the first request off the socket.
      SSL_set_read_ahead(ssl_.get(), 1);
      return Events::none;
    default: is_broken_ = true;
  }
  throw TlsError(ERR_peek_error() != 0 ? "the TLS handshake failed"
                                       : "the peer left during the TLS handshake");
}

std::optional<std::string> TlsStream::peer_common_name() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  const X509_NAME* subject = certificate ? X509_get_subject_name(certificate) : nullptr;
  const int index = subject ? X509_NAME_get_index_by_NID(subject, NID_commonName, -1) : -1;
  if (index < 0) return std::nullopt;
  unsigned char* text = nullptr;
  const int length =
      ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  if (length < 0) throw TlsError("can't read the certificate's common name");
  const auto release = [](unsigned char* bytes) { OPENSSL_free(bytes); };
  const std::unique_ptr<unsigned char, decltype(release)> owner(text, release);
  return std::string(text, text + length);
}

ssize_t TlsStream::receive(std::span<char> buffer) {
  invariant(buffer.size() >= min_read_size, "a TLS read has space for a whole record");
  // So all that it takes from the socket fits, once decrypted.
  read_allowance_ = buffer.size() - max_held;
  std::size_t total = 0;
  do {
    std::size_t count = 0;
    if (SSL_read_ex(ssl_.get(), buffer.data() + total, buffer.size() - total, &count) != 1) {
      const ssize_t outcome = outcome_of_failed_transfer();
      if (total == 0) return outcome;
      // The end is for the next call to report, so the socket must stay readable.
      if (outcome == 0 || is_broken_) shutdown(socket_, SHUT_RD);
      break;
    }
    total += count;
  } while (read_allowance_ > 0 || SSL_has_pending(ssl_.get()));
  return static_cast<ssize_t>(total);
}

ssize_t TlsStream::send(std::string_view bytes) {
  std::size_t count = 0;
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count) == 1) return static_cast<ssize_t>(count);
  if (outcome_of_failed_transfer() == 0) {
    is_broken_ = true;
    errno = EPIPE;
  }
  return -1;
}

ssize_t TlsStream::outcome_of_failed_transfer() {
  const int error = SSL_get_error(ssl_.get(), 0);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
    errno = is_broken_ ? EPROTO : EAGAIN;
    return -1;
  }
  // What stayed on OpenSSL's list would be taken for the next connection's error.
  ERR_clear_error();
  if (error == SSL_ERROR_ZERO_RETURN) return 0;
  is_broken_ = true;
  errno = error == SSL_ERROR_SSL ? EPROTO : ECONNRESET;
  return -1;
}

}  // namespace aerie

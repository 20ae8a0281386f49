#pragma once

#include <openssl/types.h>

#include <memory>

#include "server/config/settings.h"
#include "server/net/tls_stream.h"

namespace aerie {

class Config;

// The certificates, keys and choices of the tls-* settings. CONFIG SET of any of them reads all the files
// again, for the connections that are made afterwards.
class TlsContexts {
 public:
  // Throws a std::runtime_error with the cause, if TLS is on and its settings cannot be used.
  explicit TlsContexts(Config& config);
  TlsContexts(const TlsContexts&) = delete;

  // The server's role needs `tls-port` or a cluster's bus, and the client's `tls-replication` or
  // `tls-cluster`. A client checks that the peer's certificate comes from a trusted authority, but not its
  // name. Throws a TlsError.
  std::unique_ptr<TlsStream> wrap(int socket, TlsStream::Role role) const;

 private:
  void load();

  const Settings& settings_;
  std::shared_ptr<SSL_CTX> server_;
  std::shared_ptr<SSL_CTX> client_;
};

}  // namespace aerie

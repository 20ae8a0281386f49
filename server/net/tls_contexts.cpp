#include "server/net/tls_contexts.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "protocol/words.h"
#include "server/config/config.h"
#include "server/config/syntax.h"
#include "server/net/tls_error.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using Context = std::shared_ptr<SSL_CTX>;

void require(bool succeeded, std::string_view setting, std::string_view value) {
  if (!succeeded) throw TlsError(fmt::format("can't use {} {}", setting, protocol::quote_if_needed(value)));
}

void choose_protocols(SSL_CTX* context, const std::string& list) {
  const std::map<std::string, std::uint64_t> versions = {{"tlsv1", SSL_OP_NO_TLSv1},
                                                         {"tlsv1.1", SSL_OP_NO_TLSv1_1},
                                                         {"tlsv1.2", SSL_OP_NO_TLSv1_2},
                                                         {"tlsv1.3", SSL_OP_NO_TLSv1_3}};
  SSL_CTX_set_options(context, SSL_OP_NO_SSL_MASK);
  for (const std::string& name : syntax::split_at_spaces(list.empty() ? "TLSv1.2 TLSv1.3" : list)) {
    const auto version = versions.find(lowercase(name));
    require(version != versions.end(), "tls-protocols", name);
    SSL_CTX_clear_options(context, version->second);
  }
}

// `prefix` starts the names of the three settings.
void use_identity(SSL_CTX* context, const std::string& prefix, const std::string& certificate,
                  const std::string& key, std::string passphrase) {
  if (certificate.empty() || key.empty())
    throw TlsError(fmt::format("TLS needs {0}cert-file and {0}key-file", prefix));
  // Even an empty one keeps OpenSSL from asking at the terminal.
  SSL_CTX_set_default_passwd_cb_userdata(context, passphrase.data());
  require(SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) == 1, prefix + "cert-file",
          certificate);
  require(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context) == 1,
          prefix + "key-file", key);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
}

void trust_authorities(SSL_CTX* context, const Settings& settings, int verify_mode) {
  const std::string& file = settings.tls_ca_cert_file;
  const std::string& folder = settings.tls_ca_cert_dir;
  if (file.empty() && folder.empty() && verify_mode != SSL_VERIFY_NONE) {
    throw TlsError(
        "tls-auth-clients, tls-replication and tls-cluster need tls-ca-cert-file or tls-ca-cert-dir");
  }
  require(file.empty() || SSL_CTX_load_verify_file(context, file.c_str()) == 1, "tls-ca-cert-file", file);
  // OpenSSL looks into the folder only when a peer comes.
  std::error_code ignored;
  require(folder.empty() || (std::filesystem::is_directory(folder, ignored) &&
                             SSL_CTX_load_verify_dir(context, folder.c_str()) == 1),
          "tls-ca-cert-dir", folder);
  SSL_CTX_set_verify(context, verify_mode, nullptr);
}

void use_dh_parameters(SSL_CTX* context, const std::string& path) {
  SSL_CTX_set_dh_auto(context, path.empty());
  if (path.empty()) return;
  const std::unique_ptr<BIO, int (*)(BIO*)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
  EVP_PKEY* parameters = file ? PEM_read_bio_Parameters(file.get(), nullptr) : nullptr;
  const bool is_taken =
      parameters && EVP_PKEY_is_a(parameters, "DH") && SSL_CTX_set0_tmp_dh_pkey(context, parameters) == 1;
  if (!is_taken) EVP_PKEY_free(parameters);
  require(is_taken, "tls-dh-params-file", path);
}

void configure_resumption(SSL_CTX* context, const Settings& settings) {
  // Without a name, OpenSSL fails the handshake of a verified client that tries to resume.
  constexpr unsigned char name[] = "aerie";
  SSL_CTX_set_session_id_context(context, name, sizeof name);
  SSL_CTX_sess_set_cache_size(context, settings.tls_session_cache_size);
  SSL_CTX_set_timeout(context, settings.tls_session_cache_timeout.count());
  if (settings.tls_session_caching) return;
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
}

Context make_context(const Settings& settings, const SSL_METHOD* method, int verify_mode) {
  Context context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw TlsError("can't start TLS");
  choose_protocols(context.get(), settings.tls_protocols);
  const std::string& ciphers = settings.tls_ciphers;
  const std::string& suites = settings.tls_ciphersuites;
  require(ciphers.empty() || SSL_CTX_set_cipher_list(context.get(), ciphers.c_str()) == 1, "tls-ciphers",
          ciphers);
  require(suites.empty() || SSL_CTX_set_ciphersuites(context.get(), suites.c_str()) == 1, "tls-ciphersuites",
          suites);
  trust_authorities(context.get(), settings, verify_mode);
  return context;
}

void use_server_identity(SSL_CTX* context, const Settings& settings) {
  use_identity(context, "tls-", settings.tls_cert_file, settings.tls_key_file, settings.tls_key_file_pass);
}

Context make_server_context(const Settings& settings) {
  int verify_mode = settings.tls_auth_clients == TlsClientAuth::no ? SSL_VERIFY_NONE : SSL_VERIFY_PEER;
  if (settings.tls_auth_clients == TlsClientAuth::yes) verify_mode |= SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
  Context context = make_context(settings, TLS_server_method(), verify_mode);
  use_server_identity(context.get(), settings);
  use_dh_parameters(context.get(), settings.tls_dh_params_file);
  configure_resumption(context.get(), settings);
  if (settings.tls_prefer_server_ciphers) SSL_CTX_set_options(context.get(), SSL_OP_CIPHER_SERVER_PREFERENCE);
  return context;
}

Context make_client_context(const Settings& settings) {
  Context context = make_context(settings, TLS_client_method(), SSL_VERIFY_PEER);
  if (settings.tls_client_cert_file.empty() || settings.tls_client_key_file.empty()) {
    use_server_identity(context.get(), settings);
  } else {
    use_identity(context.get(), "tls-client-", settings.tls_client_cert_file, settings.tls_client_key_file,
                 settings.tls_client_key_file_pass);
  }
  return context;
}

}  // namespace

TlsContexts::TlsContexts(Config& config) : settings_(config.settings()) {
  load();
  config.on_proposal({"tls-port",
                      "tls-replication",
                      "tls-cluster",
                      "tls-cert-file",
                      "tls-key-file",
                      "tls-key-file-pass",
                      "tls-client-cert-file",
                      "tls-client-key-file",
                      "tls-client-key-file-pass",
                      "tls-dh-params-file",
                      "tls-ca-cert-file",
                      "tls-ca-cert-dir",
                      "tls-auth-clients",
                      "tls-protocols",
                      "tls-ciphers",
                      "tls-ciphersuites",
                      "tls-prefer-server-ciphers",
                      "tls-session-caching",
                      "tls-session-cache-size",
                      "tls-session-cache-timeout"},
                     [this] {
                       try {
                         load();
                       } catch (const TlsError& error) {
                         // The cause would tell a client about the machine's files.
                         log::warning("The TLS settings stay as they were: {}", error.what());
                         throw ConfigError("Unable to update TLS configuration. Check server logs.");
                       }
                     });
}

void TlsContexts::load() {
  const bool accepts = settings_.tls_port != 0 || (settings_.cluster_enabled && settings_.tls_cluster);
  Context server = accepts ? make_server_context(settings_) : nullptr;
  client_ = settings_.tls_replication || settings_.tls_cluster ? make_client_context(settings_) : nullptr;
  server_ = std::move(server);
  // Even calls that succeed may leave notes of what they tried first.
  if (server_ || client_) ERR_clear_error();
}

std::unique_ptr<TlsStream> TlsContexts::wrap(int socket, TlsStream::Role role) const {
  const Context& context = role == TlsStream::Role::server ? server_ : client_;
  if (!context) throw TlsError("TLS is switched off");
  return std::make_unique<TlsStream>(*context, role, socket);
}

}  // namespace aerie

// TlsContexts stops at its first failure. To find the others, it is tried on a few settings at a time.
#include "admin/config/tls_checks.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "protocol/words.h"
#include "server/config/setting_row.h"
#include "server/net/tls_contexts.h"

namespace aerie::admin {
namespace {

using Patterns = std::vector<std::string_view>;

bool dials_with_tls(const Settings& settings) { return settings.tls_replication || settings.tls_cluster; }

// The failure of a TLS server that has only these of the settings. Empty if there is none.
std::string failure_with(const Config& config, const Patterns& patterns) try {
  Config trial;
  trial.load("tls-port 1\ntls-auth-clients no", "the trial's settings");
  for (const Config::Value& setting : config.get(patterns)) {
    if (find_setting(setting.name)->status == SettingRow::Status::in_effect)
      trial.set(setting.name, setting.value);
  }
  const TlsContexts contexts(trial);
  return "";
} catch (const std::runtime_error& error) {
  return error.what();
}

std::vector<std::string> failures_of(const Config& config) {
  const Settings& settings = config.settings();
  std::vector<std::string> failures;
  const auto add = [&](const std::string& failure) {
    if (!failure.empty() && std::ranges::count(failures, failure) == 0) failures.push_back(failure);
  };
  add(failure_with(config, {"tls-*"}));

  // These are looked at before the certificate, so a trial that only misses that has passed.
  const std::string no_certificate = failure_with(config, {});
  std::vector<Patterns> groups{
      {"tls-protocols"}, {"tls-ciphers"}, {"tls-ciphersuites"}, {"tls-ca-cert-file"}, {"tls-ca-cert-dir"}};
  if (settings.tls_port != 0) groups.push_back({"tls-auth-clients", "tls-ca-cert-*"});
  for (const Patterns& group : groups) {
    if (const std::string failure = failure_with(config, group); failure != no_certificate) add(failure);
  }
  if (settings.tls_port != 0) add(failure_with(config, {"tls-cert-file", "tls-key-*", "tls-dh-params-file"}));
  if (dials_with_tls(settings)) {
    add(failure_with(config, {"tls-port", "tls-auth-clients", "tls-replication", "tls-cluster",
                              "tls-ca-cert-*", "tls-cert-file", "tls-key-*", "tls-client-*"}));
  }
  return failures;
}

// A bad certificate hides its key from every trial, and a bad key the DH parameters.
void add_unreadable_files(const Config& config, std::vector<std::string>& failures) {
  Patterns files;
  if (config.settings().tls_port != 0) files = {"tls-key-file", "tls-dh-params-file"};
  if (dials_with_tls(config.settings())) files.emplace_back("tls-client-*-file");
  for (const Config::Value& file : config.get(files)) {
    const auto names_it = [&](const std::string& text) {
      return text.find(file.name + ' ') != std::string::npos;
    };
    if (file.value.empty() || std::ranges::any_of(failures, names_it)) continue;
    if (access(file.value.c_str(), R_OK) == 0) continue;
    const char* cause = std::strerror(errno);
    failures.push_back(
        fmt::format("can't use {} {}: {}", file.name, protocol::quote_if_needed(file.value), cause));
  }
}

// The server starts whatever the dates are, but its peers refuse it.
void check_dates(std::string_view setting, const std::string& path, Report& report) {
  constexpr int days_of_notice = 14;
  if (path.empty()) return;
  const std::unique_ptr<BIO, int (*)(BIO*)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
  const std::unique_ptr<X509, void (*)(X509*)> certificate(
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr, X509_free);
  ERR_clear_error();
  if (!certificate) return;
  const auto add = [&](Severity severity, std::string_view what) {
    report.add(severity, "tls", fmt::format("{} {} {}", setting, protocol::quote_if_needed(path), what));
  };
  std::time_t soon = std::time(nullptr) + std::chrono::seconds(std::chrono::days(days_of_notice)).count();
  const ASN1_TIME* end = X509_get0_notAfter(certificate.get());
  if (X509_cmp_current_time(end) < 0) {
    add(Severity::problem, "has expired");
  } else if (X509_cmp_current_time(X509_get0_notBefore(certificate.get())) > 0) {
    add(Severity::problem, "is not valid yet");
  } else if (X509_cmp_time(end, &soon) < 0) {
    add(Severity::warning, fmt::format("expires within {} days", days_of_notice));
  }
}

}  // namespace

void check_tls(const Config& config, Report& report) {
  const Settings& settings = config.settings();
  if (settings.tls_port == 0 && !dials_with_tls(settings)) return;
  std::vector<std::string> failures = failures_of(config);
  add_unreadable_files(config, failures);
  for (const std::string& failure : failures) report.add(Severity::problem, "tls", failure);
  check_dates("tls-cert-file", settings.tls_cert_file, report);
  if (dials_with_tls(settings)) check_dates("tls-client-cert-file", settings.tls_client_cert_file, report);
}

}  // namespace aerie::admin

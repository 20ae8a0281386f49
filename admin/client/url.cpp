#include "admin/client/url.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "base/numbers.h"
#include "base/text.h"

namespace aerie::admin {
namespace {

constexpr std::size_t none = std::string_view::npos;

[[noreturn]] void refuse(const std::string& cause) {
  throw std::runtime_error("the URL " + cause + ". Its form is redis://[[user]:password@]host[:port]");
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      bytes += text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2)
      refuse("has a % without two hexadecimal digits, where %25 may be meant");
    bytes += static_cast<char>(byte);
    i += 2;
  }
  return bytes;
}

void take_login(Url& url, std::string_view login) {
  const std::size_t colon = login.find(':');
  if (colon == none && !url.password) {
    if (!login.empty()) url.password = percent_decoded(login);
    return;
  }
  url.user = percent_decoded(login.substr(0, colon));
  if (colon != none && colon + 1 < login.size()) url.password = percent_decoded(login.substr(colon + 1));
}

void take_address(Url& url, std::string_view address) {
  const bool is_ipv6 = address.starts_with('[');
  const std::size_t host_end = std::min(address.find(is_ipv6 ? ']' : ':'), address.size());
  if (is_ipv6 && host_end == address.size()) refuse("has a [ without a ]");
  url.host = is_ipv6 ? address.substr(1, host_end - 1) : address.substr(0, host_end);
  if (url.host.empty()) refuse("has no host");
  const std::string_view rest = address.substr(is_ipv6 ? host_end + 1 : host_end);
  if (rest.empty()) return;
  const std::int64_t port = rest[0] == ':' ? parse_integer(rest.substr(1)).value_or(0) : 0;
  if (port < 1 || port > 65535) refuse("has a port that is not from 1 to 65535");
  url.port = static_cast<int>(port);
}

}  // namespace

Url Url::parse(std::string_view text, const std::optional<std::string>& password) {
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = lowercase(text.substr(0, scheme_end));
  Url url{.uses_tls = scheme == "rediss" || scheme == "valkeys", .password = password};
  if (scheme_end == none || !(url.uses_tls || scheme == "redis" || scheme == "valkey"))
    refuse("must start with redis:// or rediss://");
  text.remove_prefix(scheme_end + 3);
  // The last one, since people leave '@' and '/' unescaped in passwords.
  if (const std::size_t at = text.rfind('@'); at != none) {
    take_login(url, text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  // Every database is looked at, whichever the path names.
  take_address(url, text.substr(0, text.find_first_of("/?")));
  return url;
}

std::string Url::address() const {
  return (host.find(':') == none ? host : '[' + host + ']') + ':' + std::to_string(port);
}

}  // namespace aerie::admin

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aerie::admin {

// redis://[[user]:password@]host[:port][/db], or rediss:// for TLS. Valkey's two schemes mean the same.
struct Url {
  // `password` is for a URL that has none. With it, a lone word before the '@' is the user, and without it
  // the password, as in redis-cli. Throws a std::runtime_error, which repeats no part of the text.
  static Url parse(std::string_view text, const std::optional<std::string>& password = std::nullopt);

  // As host:port, which is all that may be shown.
  std::string address() const;

  bool uses_tls = false;
  std::string host;
  int port = 6379;
  // Empty for the default user.
  std::string user;
  std::optional<std::string> password;
};

}  // namespace aerie::admin

#include "server/monitoring/redaction.h"

#include <string>

#include "protocol/words.h"
#include "server/command/command.h"
#include "server/config/config.h"

namespace aerie {
namespace {

bool is_secret(std::string_view command, Arguments words, std::size_t index) {
  const auto follows = [&](std::string_view keyword, std::size_t distance) {
    return index > distance && is_keyword(words[index - distance], keyword);
  };
  if (command == "auth") return index >= 1;
  if (command == "acl|setuser" || command == "acl|getuser" || command == "acl|deluser") return index >= 2;
  if (command == "config|set" && index >= 3) {
    // An unknown name may be a secret one, mistyped.
    return Config::is_secret(words[index - 1]) || (index % 2 == 1 && !Config::is_known(words[index - 1]));
  }
  if (command == "hello") return follows("AUTH", 1) || follows("AUTH", 2);
  if (command == "migrate") return follows("AUTH", 1) || follows("AUTH2", 1) || follows("AUTH2", 2);
  return false;
}

// Where the request begins that this command asks about, or 0.
std::size_t start_of_quoted_request(std::string_view command) {
  if (command == "acl|dryrun") return 3;
  return command == "command|getkeys" || command == "command|getkeysandflags" ? 2 : 0;
}

bool is_secret(const Request& request, std::size_t index) {
  const std::size_t start = start_of_quoted_request(request.command.full_name);
  if (start == 0) return is_secret(request.command.full_name, request.arguments, index);
  if (index <= start) return false;
  const Arguments quoted = request.arguments.subspan(start);
  const std::string name = lowercase(excerpt(quoted[0]));
  const std::string full_name = name + '|' + lowercase(excerpt(quoted[1]));
  // A quote within a quote is hidden whole: following each to its end would cost its depth for every word.
  if (const std::size_t inner = start_of_quoted_request(full_name)) return index - start >= inner;
  return is_secret(name, quoted, index - start) || is_secret(full_name, quoted, index - start);
}

}  // namespace

std::string_view shown_word(const Request& request, std::size_t index) {
  return is_secret(request, index) ? "(redacted)" : request.arguments[index];
}

std::string quoted_key(std::string_view key) {
  constexpr std::size_t longest = 200;
  return protocol::quote(key.substr(0, longest)) + (key.size() > longest ? "..." : "");
}

}  // namespace aerie

#include "server/command/errors.h"

namespace aerie {

// Out of line even in flattened commands.
[[gnu::noinline]] void fail(std::string_view text) { throw CommandError(std::string(text)); }

[[gnu::noinline]] void DeferredError::set(std::string_view text) {
  if (!text_) text_.emplace(text);
}

std::string errors::wrong_arity(std::string_view command) {
  return "ERR wrong number of arguments for '" + std::string(command) + "' command";
}

bool errors::is_redirection(std::string_view error) {
  const std::string_view code = error.substr(0, error.find(' '));
  return code == "REDIRECT" || code == "MOVED" || code == "ASK" || code == "TRYAGAIN" ||
         code == "CROSSSLOT" || code == "CLUSTERDOWN";
}

}  // namespace aerie

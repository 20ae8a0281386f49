#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include "protocol/reply_writer.h"
#include "server/command/arguments.h"
#include "store/keyspace/entry.h"

namespace aerie {

// What a blocking command waits for.
struct Wait {
  Arguments keys;
  // The command runs again only for a key that has this type...
  store::Type type = store::Type::list;
  // ...or, with this, that has gone or has another.
  bool wakes_on_removal = false;
  // Whether a stream's pending entries matter to it.
  bool wakes_on_claims = false;
  // Zero: for ever. A command that runs again and blocks again keeps its first deadline and its place in
  // line.
  std::chrono::milliseconds timeout{0};
  // The words to run again with, if not the request's own.
  Arguments retry_with;
  // The reply when the time is up, if not a null array.
  std::function<void(protocol::ReplyWriter&)> on_timeout;
};

// A blocking command's timeout, with Redis's errors.
std::chrono::milliseconds timeout_in_seconds(std::string_view word, store::Time now);
std::chrono::milliseconds timeout_in_milliseconds(std::string_view word, store::Time now);

}  // namespace aerie

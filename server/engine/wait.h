#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

#include "protocol/reply_writer.h"
#include "server/command/arguments.h"
#include "store/keyspace/entry.h"

namespace aerie {

// What a blocking command waits for.
struct Wait {
  Arguments keys;
  // The command runs again only for a key that has this type...
  std::optional<store::Type> type;
  // ...or, with this, that has gone or has another.
  bool wakes_on_removal = false;
  // See EventTrait::minor.
  bool wakes_on_minor_changes = false;
  // Zero: for ever. A command that runs again and blocks again keeps its first deadline and its place in
  // line.
  std::chrono::milliseconds timeout{0};
  // The words to run again with, if not the request's own.
  Arguments retry_with;
  // The reply when the time is up, if not a null array.
  std::function<void(protocol::ReplyWriter&)> on_timeout;
};

// A blocking command's timeout, with Redis's errors.
std::chrono::milliseconds timeout_in_seconds(std::string_view word, Time now);
std::chrono::milliseconds timeout_in_milliseconds(std::string_view word, Time now);

}  // namespace aerie

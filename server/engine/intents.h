#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "server/command/command.h"
#include "server/engine/gates.h"

namespace aerie {

struct QueuedCommand {
  const Command* command;
  OwnedArguments arguments;
};

// What a request would really do, where its command's row does not tell. Gates judge by this.
class Intents {
 public:
  // The row's flags, but for these:
  // - EXEC has `write`, `denyoom`, `may_replicate` and `no_async_loading` if any queued command has, and
  //   `loading` and `stale` only if all have.
  // - A function, or a script with a #!lua line, has `write`, `denyoom` and `stale` as its own flags say.
  CommandFlag flags(const Request& request) const;
  bool is(const Request& request, CommandFlag any) const { return has(flags(request), any); }

  // Set by the subsystems that know. The second is asked about every command of Group::scripting.
  std::function<std::span<const QueuedCommand>(const Session&)> queue_of;
  std::function<CommandFlag(const Request&)> flags_of_script;

 private:
  CommandFlag flags_of_queue(const Request& exec) const;
};

inline bool is_exec(const Command& command) {
  return command.group == Group::transactions && command.name == "exec";
}

}  // namespace aerie

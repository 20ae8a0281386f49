#include "server/engine/intents.h"

#include <utility>

#include "server/session/session.h"

namespace aerie {

CommandFlag Intents::flags(const Request& request) const {
  if (request.command.group == Group::scripting && flags_of_script) return flags_of_script(request);
  return is_exec(request.command) ? flags_of_queue(request) : request.command.flags;
}

CommandFlag Intents::flags_of_queue(const Request& exec) const {
  using enum CommandFlag;
  CommandFlag result = exec.command.flags;
  for (const QueuedCommand& queued : queue_of(exec.session)) {
    const CommandFlag own = flags({exec.session, *queued.command, queued.arguments.view()});
    for (const CommandFlag flag : {write, denyoom, may_replicate, no_async_loading}) {
      if (has(own, flag)) result = result | flag;
    }
    result = without(result, without(loading | stale, own));
  }
  return result;
}

}  // namespace aerie

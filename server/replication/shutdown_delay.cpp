#include "server/replication/shutdown_delay.h"

#include <algorithm>
#include <utility>

#include "server/engine/blocking.h"
#include "server/engine/call.h"
#include "server/engine/pause.h"
#include "server/engine/shutdown.h"
#include "server/process/log.h"

namespace aerie {

ShutdownDelay::Outcome ShutdownDelay::request(ShutdownFlag flags) {
  flags_ = flags;
  if (!is_waiting_) goal_ = stream_.offset();
  // No turn ends while a script is busy.
  const bool can_wait = !has(flags, ShutdownFlag::now) && parts_.settings.shutdown_timeout.count() > 0 &&
                        !parts_.engine.gates.is_on_for_everyone(Gate::busy_script);
  if (!can_wait || count_lagging() == 0) return stop();
  if (!std::exchange(is_waiting_, true)) {
    log::notice("Waiting for replicas before shutting down");
    deadline_ = parts_.clock.steady() + parts_.settings.shutdown_timeout;
    parts_.pause.begin(Pause::Cause::shutdown, Pause::Extent::writes);
    replicas_.ask_for_acknowledgements();
  }
  return Outcome::waiting;
}

void ShutdownDelay::await(Call& call) {
  callers_[call.session.id] = call.session.commands_processed;
  call.block({.on_timeout = [](ReplyWriter& reply) { reply.error(refusal); }});
}

std::int64_t ShutdownDelay::count_lagging() const {
  return std::ranges::count_if(replicas_.all(), [this](const auto& entry) {
    const Replica& replica = entry.second;
    const bool acknowledges = replica.details().uses_psync && !replica.details().is_rdb_only;
    return acknowledges && replica.state() != Replica::State::dropped && replica.applied() < goal_;
  });
}

ShutdownDelay::Outcome ShutdownDelay::stop() {
  if (const std::int64_t lagging = count_lagging(); lagging > 0)
    log::warning("{} replicas have not acknowledged the last writes", lagging);
  if (!parts_.shutdown.request(flags_)) {
    end_wait();
    return Outcome::refused;
  }
  is_waiting_ = false;
  return Outcome::stopping;
}

void ShutdownDelay::abort() {
  log::notice("Shutdown manually aborted");
  end_wait();
}

void ShutdownDelay::end_wait() {
  if (std::exchange(is_waiting_, false)) parts_.pause.end(Pause::Cause::shutdown);
  for (const auto& [id, commands] : std::exchange(callers_, {})) {
    Session* session = parts_.sessions.find(id);
    if (session && session->commands_processed == commands) parts_.blocking.release(*session);
  }
}

}  // namespace aerie

#include "server/replication/ack_waiters.h"

#include <iterator>
#include <utility>

#include "server/engine/blocking.h"
#include "server/persistence/persistence.h"

namespace aerie {

void AckWaiters::await(Call& call, Required required, std::chrono::milliseconds timeout) {
  const Waiter waiter{required, stream_.end_of_changes(), parts_.persistence.aof.writer.appended(),
                      call.session.commands_processed};
  if (is_met(waiter) || !call.can_block()) return answer(call.reply, waiter);
  waiters_.insert_or_assign(call.session.id, waiter);
  call.block(
      {.timeout = timeout, .on_timeout = [this, waiter](ReplyWriter& reply) { answer(reply, waiter); }});
  if (count_replicas(waiter) < required.replicas && !parts_.dataset.is_paused)
    replicas_.ask_for_acknowledgements();
  wants_sync_ |= required.local.value_or(false);
}

void AckWaiters::serve() {
  AofWriter& writer = parts_.persistence.aof.writer;
  if (std::exchange(wants_sync_, false)) writer.sync_soon();
  is_due_ |= std::exchange(seen_synced_, writer.synced()) != writer.synced();
  is_due_ |=
      std::exchange(seen_acknowledgements_, replicas_.acknowledgements()) != replicas_.acknowledgements();
  if (!std::exchange(is_due_, false)) return;
  for (auto entry = waiters_.begin(); entry != waiters_.end();) {
    Session* session = parts_.sessions.find(entry->first);
    const bool still_waits = session && session->commands_processed == entry->second.commands;
    entry = still_waits && !settle(*session, entry->second) ? std::next(entry) : waiters_.erase(entry);
  }
}

// Whether the wait is over.
bool AckWaiters::settle(Session& session, const Waiter& waiter) {
  const bool needs_aof = waiter.required.local.value_or(false);
  if (needs_aof && !parts_.settings.appendonly) {
    parts_.blocking.release(session, [](ReplyWriter& reply) { reply.error(no_local_aof); });
    return true;
  }
  // A first rewrite may have ended since it asked.
  wants_sync_ |= needs_aof && !is_on_disk(waiter);
  if (!is_met(waiter)) return false;
  parts_.blocking.release(session);
  return true;
}

std::int64_t AckWaiters::count_replicas(const Waiter& waiter) const {
  return replicas_.count_online([&](const Replica& replica) {
    return (waiter.required.local ? replica.synced() : replica.applied()) >= waiter.offset;
  });
}

bool AckWaiters::is_on_disk(const Waiter& waiter) const {
  const AofWriter& writer = parts_.persistence.aof.writer;
  return writer.has_file() && writer.synced() >= waiter.aof_position;
}

bool AckWaiters::is_met(const Waiter& waiter) const {
  return count_replicas(waiter) >= waiter.required.replicas &&
         (!waiter.required.local.value_or(false) || is_on_disk(waiter));
}

void AckWaiters::answer(ReplyWriter& reply, const Waiter& waiter) const {
  if (waiter.required.local) {
    reply.array(2);
    reply.integer(is_on_disk(waiter) ? 1 : 0);
  }
  reply.integer(count_replicas(waiter));
}

}  // namespace aerie

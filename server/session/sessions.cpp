#include "server/session/sessions.h"

namespace aerie {

void Sessions::add(Session& session) {
  session.id = ++last_id_;
  session.last_active = clock_.steady();
  session.created = clock_.steady();
  by_id_.emplace(session.id.get(), &session);
  observers.tell([&](SessionObserver& observer) { observer.on_start(session); });
}

void Sessions::remove(Session& session) noexcept {
  observers.tell([&](SessionObserver& observer) { observer.on_finish(session); });
  by_id_.erase(session.id);
  note_memory(session, 0);
  if (session.is_replica) std::erase(replicas_, &session);
}

void Sessions::make_replica(Session& session) {
  if (!session.is_replica) replicas_.push_back(&session);
  session.is_replica = true;
}

void Sessions::reset(Session& session) {
  observers.tell([&](SessionObserver& observer) { observer.on_finish(session); });
  session.db = 0;
  session.reply.set_resp3(false);
  session.replies = Session::Replies::on;
  session.no_touch = session.no_evict = session.reads_from_replicas = false;
  session.name.clear();
  observers.tell([&](SessionObserver& observer) { observer.on_start(session); });
}

Session* Sessions::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

void Sessions::resume_all(std::span<const std::uint64_t> ids) const {
  for (const std::uint64_t id : ids) {
    if (const Session* session = find(id)) session->resume();
  }
}

}  // namespace aerie

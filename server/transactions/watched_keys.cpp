#include "server/transactions/watched_keys.h"

#include <algorithm>

namespace aerie {
namespace {

// About what a watch takes, in its two trees.
std::size_t memory_for(std::string_view key) { return key.size() + 192; }

}  // namespace

void WatchedKeys::watch(Session& session, std::string_view key) {
  // If memory runs out below, EXEC must not go ahead with the key unwatched.
  if (std::exchange(session.watch.edit().has_changed, true)) return;
  dataset_.observers.add(*this);
  auto& own = by_session_[&session];
  const auto place = by_key_.try_emplace(DbKey(session.db, key)).first;
  if (!place->second.contains(&session)) {
    own.push_back(place);
    ++session.watch.edit().keys;
    session.watch.edit().memory += memory_for(key);
    place->second.emplace(&session, presence(session.db, key) == Presence::expired);
  }
  session.watch.edit().has_changed = false;
}

void WatchedKeys::unwatch(Session& session) noexcept {
  session.watch.edit().has_changed = false;
  session.watch.edit().keys = 0;
  const auto own = by_session_.find(&session);
  if (own == by_session_.end()) return;
  for (const auto place : own->second) {
    session.watch.edit().memory -= memory_for(place->first.second);
    place->second.erase(&session);
    if (place->second.empty()) by_key_.erase(place);
  }
  by_session_.erase(own);
  if (by_session_.empty()) dataset_.observers.remove(*this);
}

bool WatchedKeys::has_changed_for(Session& session) const {
  if (session.watch->has_changed || session.watch->keys == 0) return session.watch->has_changed;
  return std::ranges::any_of(by_session_.at(&session), [&](Keys::iterator place) {
    const auto& [db, key] = place->first;
    return !place->second.at(&session) && presence(db, key) == Presence::expired;
  });
}

void WatchedKeys::on_change(const Change& change) {
  if (change.event.is(EventTrait::keeps_content)) return;
  const auto place = by_key_.find(DbKeyOrder::View(change.db, change.key));
  if (place == by_key_.end()) return;
  const bool is_gone = presence(change.db, change.key) == Presence::missing;
  std::vector<Session*> hit;
  for (auto& [session, had_expired] : place->second) {
    if (!std::exchange(had_expired, false) || !is_gone) hit.push_back(session);
  }
  tell_of_change(hit);
}

void WatchedKeys::before_flush(std::optional<int> db) {
  std::vector<Session*> hit;
  for (auto& [place, watchers] : keys_in_db(by_key_, db))
    note_replacement(watchers, presence(place.first, place.second), Presence::missing, hit);
  tell_of_change(hit);
}

void WatchedKeys::before_drop(const SlotSet& slots) {
  std::vector<Session*> hit;
  for (auto& [place, watchers] : keys_in_db(by_key_, 0)) {
    if (slots.contains(slot_of(place.second)))
      note_replacement(watchers, presence(0, place.second), Presence::missing, hit);
  }
  tell_of_change(hit);
}

void WatchedKeys::before_swap(int a, int b) {
  if (a == b) return;
  std::vector<Session*> hit;
  for (const auto& [db, other] : {std::pair(a, b), std::pair(b, a)}) {
    for (auto& [place, watchers] : keys_in_db(by_key_, db))
      note_replacement(watchers, presence(db, place.second), presence(other, place.second), hit);
  }
  tell_of_change(hit);
}

WatchedKeys::Presence WatchedKeys::presence(int db, std::string_view key) const {
  const store::Entry* entry = dataset_.database(db).find(key);
  if (!entry) return Presence::missing;
  return entry->expired_by(dataset_.now()) ? Presence::expired : Presence::live;
}

// Nothing has changed for a watcher that saw no key, and still would see none.
void WatchedKeys::note_replacement(Watchers& watchers, Presence before, Presence after,
                                   std::vector<Session*>& hit) {
  for (auto& [session, had_expired] : watchers) {
    const bool saw_none = had_expired || before == Presence::missing;
    if (!saw_none || after == Presence::live) hit.push_back(session);
    had_expired = after == Presence::expired;
  }
}

void WatchedKeys::tell_of_change(const std::vector<Session*>& sessions) {
  for (Session* session : sessions) {
    unwatch(*session);
    session->watch.edit().has_changed = true;
  }
}

}  // namespace aerie

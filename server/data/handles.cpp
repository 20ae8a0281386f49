#include "server/data/handles.h"

#include <new>
#include <vector>

#include "store/types/hash/hash.h"

namespace aerie {

void KeyWriter::put(store::OwnedValue value, store::Expiry expiry) {
  note_replacement();
  slot_.put(std::move(value), expiry);
  // Freeing as much as the command has built adds little to its time, and the next result then needs no more
  // memory.
  store::reclaim_bytes(slot_.entry().memory());
}

void KeyWriter::store_result(store::OwnedValue value, Event event) {
  if (!value.is_spent()) {
    put(std::move(value));
    changed(event);
  } else if (slot_.exists()) {
    erase();
    changed(Event::del);
  }
}

void KeyWriter::remove_if_spent() {
  if (!slot_.exists() || !slot_.is_spent()) return;
  erase();
  changed(Event::del, 0);
}

void KeyWriter::remove_expired_fields(Arguments words, std::size_t step) {
  if (scope_.session.is_obeyed() || !scope_.dataset.has_expired_fields(slot_.entry())) return;
  store::Hash hash(slot_, scope_.dataset.limits);
  const store::Time now = scope_.dataset.now();
  std::vector<std::string_view> removed;
  for (std::size_t index = 0; index < words.size(); index += step) {
    const auto field = hash.find(words[index]);
    if (!field || field->expiry.value_or(now) >= now) continue;
    removed.push_back(words[index]);
    hash.erase(words[index]);
  }
  scope_.dataset.note_expired_fields(slot_, db_, removed);
  is_new_ = !slot_.exists();
}

[[gnu::noinline]] void KeyWriter::announce(Event event, Arguments fields) {
  const auto tell = [&](Event which, Arguments concerned = {}) {
    scope_.dataset.announce({db_, key(), which, &scope_.session, concerned});
  };
  if (is_new_ && slot_.exists()) tell(Event::new_key);
  if (const auto old_type = std::exchange(replaced_, std::nullopt); old_type && slot_.exists()) {
    tell(Event::overwritten);
    if (*old_type != type()) tell(Event::type_changed);
  }
  tell(event, fields);
}

[[gnu::noinline]] void KeyWriter::close() noexcept {
  if (is_new_) {
    // Another handle may have made the key, and then sees to it.
    if (!slot_.is_shared() && (slot_.is_spent() || !scope_.has_changed)) erase();
    return;
  }
  try {
    remove_if_spent();
  } catch (const std::bad_alloc&) {
    return;  // The key has gone, and only its notification is lost.
  }
}

}  // namespace aerie

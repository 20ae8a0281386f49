#include "server/data/handles.h"

#include <new>
#include <vector>

namespace aerie {

[[gnu::noinline]] void KeyReader::meet_wrong_type(std::size_t own_writers) {
  // The command might go on to change another key.
  if (scope_.writers > own_writers || scope_.has_changed) fail(errors::wrong_type);
  scope_.error.set(errors::wrong_type);
  handle_.hide();
}

[[gnu::noinline]] void KeyReader::open_after_error() {
  // A command that has found a key may count on finding it again.
  if (!scope_.error.takes_argument_errors()) fail(scope_.error.text());
  handle_.hide();
}

void KeyWriter::put(store::OwnedValue value, Expiry expiry) {
  note_replacement();
  handle_.put(std::move(value), expiry);
  note_put();
  // Freeing as much as the command has built adds little to its time, and the next result then needs no more
  // memory.
  store::reclaim_bytes(handle_.entry().memory());
}

void KeyWriter::store_result(store::OwnedValue value, Event event) {
  if (!value.is_empty_collection()) {
    put(std::move(value));
    changed(event);
  } else if (handle_.exists()) {
    erase();
    changed(events::del);
  }
}

void KeyWriter::remove_if_empty() {
  if (!handle_.exists() || !handle_.is_empty_collection()) return;
  erase();
  changed(events::del, 0);
}

void KeyWriter::note_expired_fields(Arguments removed) {
  scope_.dataset.note_expired_fields(handle_, db_, removed);
  is_new_ = !handle_.exists();
}

[[gnu::noinline]] void KeyWriter::announce(Event event, Arguments fields) {
  const auto tell = [&](Event which, Arguments concerned = {}) {
    scope_.dataset.announce({db_, key(), which, &scope_.session, concerned});
  };
  if (is_new_ && handle_.exists()) tell(events::new_key);
  if (const auto old_type = std::exchange(replaced_, std::nullopt); old_type && handle_.exists()) {
    tell(events::overwritten);
    if (*old_type != type()) tell(events::type_changed);
  }
  tell(event, fields);
}

[[gnu::noinline]] void KeyWriter::close() noexcept {
  if (is_new_) {
    // Another handle may have made the key, and then sees to it.
    if (!handle_.is_shared() && (handle_.is_empty_collection() || !scope_.has_changed)) erase();
    return;
  }
  try {
    remove_if_empty();
  } catch (const std::bad_alloc&) {
    return;  // The key has gone, and only its notification is lost.
  }
}

}  // namespace aerie

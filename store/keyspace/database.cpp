#include "store/keyspace/database.h"

#include <algorithm>

#include "base/invariant.h"
#include "store/keyspace/key_handle.h"
#include "store/memory/heap.h"

namespace aerie::store {
namespace {

// Finer than serverCron's period, and 32 bits of it last for eight years. Later times count as the last tick.
constexpr std::chrono::milliseconds tick_length{64};

}  // namespace

Database::~Database() {
  while (dispose_some()) continue;
}

std::size_t Database::memory() const {
  // A huge value is counted when it becomes garbage of its own.
  constexpr std::size_t max_per_key = std::size_t{64} * 1024;
  constexpr std::size_t wanted = 32;
  std::size_t keys = 0;
  std::size_t bytes = 0;
  for (Cursor cursor = 0; keys < std::min(wanted, size());) {
    cursor = table_.scan(cursor, [&](const Entry& entry) {
      ++keys;
      bytes += std::min(entry.memory(), max_per_key);
    });
  }
  return std::min(table_.memory() + (keys == 0 ? 0 : bytes / keys * size()), heap::used());
}

bool Database::dispose_some() {
  return table_.dispose_some([](Entry* entry) { Entry::destroy(entry); });
}

std::chrono::milliseconds Database::mean_time_to_live(Time now) const {
  if (with_expiry_ == 0) return {};
  const Time mean(Time::duration(static_cast<std::int64_t>(sum_of_expiries_ / with_expiry_)));
  return std::max(mean, now) - now;
}

Tick Database::tick_of(Time time) const {
  if (time <= shared_->epoch) return 0;
  return static_cast<Tick>(std::min<std::int64_t>((time - shared_->epoch) / tick_length, Due::last_tick));
}

Due Database::due_of(const Entry& entry) const {
  const Expiry time = entry.next_due_time();
  return time ? Due(tick_of(*time), entry.has_expiry()) : Due();
}

void Database::count_expiry(Expiry before, Expiry after) {
  invariant(!before || with_expiry_ > 0, "every key with an expiry is counted");
  has_due_times_of_keys_ = true;
  with_expiry_ += std::size_t{after.has_value()} - before.has_value();
  sum_of_expiries_ += after.value_or(Time()).time_since_epoch().count();
  sum_of_expiries_ -= before.value_or(Time()).time_since_epoch().count();
}

Cursor Database::collect_due(Cursor cursor, Time now, std::vector<std::string>& keys) {
  const std::optional<Cursor> bucket = table_.next_due(cursor, tick_of(now));
  if (!bucket) return 0;
  Due earliest_left;
  const Cursor next = table_.scan(*bucket, [&](const Entry& entry) {
    const Expiry due = entry.next_due_time();
    if (!due) return;
    if (*due < now) {
      keys.emplace_back(entry.key());
    } else {
      earliest_left.include(Due(tick_of(*due), entry.has_expiry()));
    }
  });
  table_.reset_due(*bucket, earliest_left);
  return next;
}

Cursor Database::sample(Cursor cursor, bool only_expiring, std::vector<const Entry*>& sample) {
  if (!only_expiring) return table_.scan(cursor, [&](const Entry& entry) { sample.push_back(&entry); });
  const std::optional<Cursor> bucket = table_.next_volatile(cursor);
  if (!bucket) {
    if (cursor == 0) has_due_times_of_keys_ = false;
    return 0;
  }
  Due earliest;
  const Cursor next = table_.scan(*bucket, [&](const Entry& entry) {
    earliest.include(due_of(entry));
    if (entry.has_expiry()) sample.push_back(&entry);
  });
  table_.reset_due(*bucket, earliest);
  return next;
}

Cursor Database::relocate_some(Cursor cursor, std::vector<std::string>& collections) {
  shared_->prefetched.forget();
  return table_.relocate(cursor, [&](Entry* entry) {
    if (entry->form() == Form::object) collections.emplace_back(entry->key());
    return Entry::relocate(entry);
  });
}

void Database::note_due(const Entry& entry) {
  if (const Due due = due_of(entry); due != Due()) table_.note_due(table_.hash(entry.key()), due);
}

void Database::insert(Entry* entry, std::uint64_t hash) {
  entry->set_mark(shared_->mark);
  entry->set_access(shared_->access.for_new_entry());
  bool inserted = false;
  try {
    table_.insert(entry, hash);
    inserted = true;
    if (entry->has_expiry()) note_expiry(hash, *entry->expiry());
  } catch (...) {
    if (inserted) table_.erase(entry, hash);
    heap::release(entry, entry->size());
    throw;
  }
  redirect_handles(entry->key(), entry);
}

void Database::replace(const Entry* old, Entry* entry, std::uint64_t hash) noexcept {
  shared_->prefetched.forget();
  table_.replace(old, entry, hash);
  redirect_handles(entry->key(), entry);
}

void Database::erase(Entry* entry, std::uint64_t hash, Cause cause) noexcept {
  shared_->prefetched.forget();
  table_.erase(entry, hash);
  redirect_handles(entry->key(), nullptr);
  if (entry->has_expiry()) count_expiry(entry->expiry(), std::nullopt);
  with_expiring_fields_ -= entry->has_expiring_fields();
  Entry::destroy(entry, cause);
}

void Database::redirect_handles(std::string_view key, Entry* entry) noexcept {
  for (KeyHandle* handle = open_handles_; handle; handle = handle->next_) {
    if (same_bytes(handle->key_, key)) handle->entry_ = entry;
  }
}

}  // namespace aerie::store

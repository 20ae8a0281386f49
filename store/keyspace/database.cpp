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

Database::Database(KeyspaceState& shared)
    : shared_(&shared),
      table_(shared.seed),
      slots_(shared.layout == Layout::one_table ? nullptr : std::make_unique<SlotTables>(shared.seed)) {}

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
    cursor = scan(cursor, [&](const Entry& entry) {
      ++keys;
      bytes += std::min(entry.memory(), max_per_key);
    });
  }
  return std::min(table_memory() + (keys == 0 ? 0 : bytes / keys * size_with_hidden()), heap::used());
}

const Entry* Database::find_by_hash(std::uint64_t key_hash) const {
  return table_for(key_hash).find_if(key_hash,
                                     [&](const Entry& entry) { return hash(entry.key()) == key_hash; });
}

[[gnu::noinline]] void Database::list(const Entry& entry) noexcept {
  shared_->big_keys.add({this, hash(entry.key())}, entry);
}

bool Database::relist_some() {
  constexpr int buckets_per_step = 64;
  if (!relisting_) big_keys_.floor = BigKeys::lowest_floor;
  Cursor cursor = relisting_.value_or(0);
  const auto step = [&](const Table<Entry>& table, Cursor position) {
    return table.scan(position, [&](const Entry& entry) { list_if_big(entry); });
  };
  for (int left = buckets_per_step; left > 0; --left) {
    // Hidden slots will come into view with no write.
    cursor = walk_tables(cursor, Hidden::included, step);
    if (cursor == 0) break;
  }
  relisting_ = cursor == 0 ? std::nullopt : std::optional(cursor);
  return relisting_.has_value();
}

bool Database::dispose_some() {
  unlist_keys();
  if (!slots_) return table_.dispose_some([](Entry* entry) { Entry::destroy(entry); });
  link_to_this_.reset();
  const std::shared_ptr<Database*> origin = origin_.lock();
  return slots_->dispose_some([&](Entry* entry) {
    if (origin) {
      (*origin)->uncount_expiries(*entry);
      (*origin)->sizes_->remove_length(*entry);
    }
    Entry::destroy(entry);
  });
}

std::unique_ptr<Database> Database::take_slots(const SlotSet& slots) {
  if (!link_to_this_) link_to_this_ = std::make_shared<Database*>(this);
  auto taken = std::make_unique<Database>(*shared_);
  taken->origin_ = link_to_this_;
  shared_->prefetched.forget();
  shared_->big_keys.forget_addresses();
  slots_->move_to(*taken->slots_, slots);
  if (sizes_) sizes_->forget_memory_of(slots);
  return taken;
}

void Database::uncount_expiries(const Entry& entry) {
  if (entry.has_expiry()) count_expiry(entry.expiry(), std::nullopt);
  with_expiring_fields_ -= entry.has_expiring_fields();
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
  const Tick tick = tick_of(now);
  if (!slots_) {
    const std::optional<Cursor> bucket = table_.next_due(cursor, tick);
    return bucket ? collect_due_in(table_, *bucket, now, keys) : 0;
  }
  constexpr int slots_per_step = 2048;
  bool has_found = false;
  for (int left = slots_per_step; left > 0 && !has_found; --left) {
    cursor = SlotTables::walk(slots_->visible(), cursor, [&](Slot slot, Cursor position) {
      const std::optional<Cursor> bucket = (*slots_)[slot].next_due(position, tick);
      has_found = bucket.has_value();
      return bucket ? collect_due_in((*slots_)[slot], *bucket, now, keys) : 0;
    });
    if (cursor == 0) break;
  }
  return cursor;
}

Cursor Database::collect_due_in(Table<Entry>& table, Cursor bucket, Time now,
                                std::vector<std::string>& keys) {
  Due earliest_left;
  const Cursor next = table.scan(bucket, [&](const Entry& entry) {
    const Expiry due = entry.next_due_time();
    if (!due) return;
    if (*due < now) {
      keys.emplace_back(entry.key());
    } else {
      earliest_left.include(Due(tick_of(*due), entry.has_expiry()));
    }
  });
  table.reset_due(bucket, earliest_left);
  return next;
}

Cursor Database::sample(Cursor cursor, bool only_expiring, std::vector<const Entry*>& sample) {
  if (!only_expiring) return scan(cursor, [&](const Entry& entry) { sample.push_back(&entry); });
  if (!slots_) {
    const std::optional<Cursor> next = sample_volatile_in(table_, cursor, sample);
    if (!next && cursor == 0) has_due_times_of_keys_ = false;
    return next.value_or(0);
  }
  if (!may_have_volatile()) has_due_times_of_keys_ = false;
  return SlotTables::walk(slots_->may_be_volatile, cursor, [&](Slot slot, Cursor position) {
    const std::optional<Cursor> next = sample_volatile_in((*slots_)[slot], position, sample);
    if (!next && position == 0) slots_->may_be_volatile.erase(slot);
    return next.value_or(0);
  });
}

std::optional<Cursor> Database::sample_volatile_in(Table<Entry>& table, Cursor cursor,
                                                   std::vector<const Entry*>& sample) {
  const std::optional<Cursor> bucket = table.next_volatile(cursor);
  if (!bucket) return std::nullopt;
  Due earliest;
  const Cursor next = table.scan(*bucket, [&](const Entry& entry) {
    earliest.include(due_of(entry));
    if (entry.has_expiry()) sample.push_back(&entry);
  });
  table.reset_due(*bucket, earliest);
  return next;
}

Cursor Database::relocate_some(Cursor cursor, std::vector<std::string>& collections) {
  shared_->prefetched.forget();
  const auto move = [&](Entry* entry) {
    shared_->big_keys.forget_address(entry);
    if (entry->form() == Form::object) collections.emplace_back(entry->key());
    return Entry::relocate(entry);
  };
  if (!slots_) return table_.relocate(cursor, move);
  return SlotTables::walk(slots_->occupied(), cursor, [&](Slot slot, Cursor position) {
    return (*slots_)[slot].relocate(position, move);
  });
}

void Database::note_due(const Entry& entry) {
  if (const Due due = due_of(entry); due != Due()) note_due(hash(entry.key()), due);
}

void Database::insert(Entry* entry, std::uint64_t hash) {
  entry->set_mark(saved_mark_for(hash));
  entry->set_access(shared_->access.for_new_entry());
  bool inserted = false;
  try {
    table_for(hash).insert(entry, hash);
    inserted = true;
    if (entry->has_expiry()) note_expiry(hash, *entry->expiry());
  } catch (...) {
    if (inserted) table_for(hash).erase(entry, hash);
    heap::release(entry, entry->size());
    throw;
  }
  if (slots_) slots_->count_insertion(SlotTables::slot_in_hash(hash));
  redirect_handles(entry->key(), entry);
}

void Database::replace(const Entry* old, Entry* entry, std::uint64_t hash) noexcept {
  shared_->prefetched.forget();
  shared_->big_keys.forget_address(old);
  table_for(hash).replace(old, entry, hash);
  redirect_handles(entry->key(), entry);
}

void Database::erase(Entry* entry, std::uint64_t hash, Cause cause) noexcept {
  shared_->prefetched.forget();
  shared_->big_keys.forget_address(entry);
  table_for(hash).erase(entry, hash);
  if (slots_) slots_->count_removal(SlotTables::slot_in_hash(hash));
  redirect_handles(entry->key(), nullptr);
  uncount_expiries(*entry);
  Entry::destroy(entry, cause);
}

void Database::redirect_handles(std::string_view key, Entry* entry) noexcept {
  for (KeyHandle* handle = open_handles_; handle; handle = handle->next_) {
    if (same_bytes(handle->key_, key)) handle->entry_ = entry;
  }
}

}  // namespace aerie::store

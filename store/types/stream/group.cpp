#include "store/types/stream/group.h"

#include <limits>

namespace aerie::store {

void StreamGroup::advance(StreamId id, const StreamLog& log) {
  if (entries_read && last_delivered >= log.first_id() && !log.may_have_gaps_from(last_delivered)) {
    if (*entries_read < std::numeric_limits<std::int64_t>::max()) ++*entries_read;
  } else if (log.entries_added > 0) {
    entries_read = log.added_up_to(id);
  }
  last_delivered = id;
}

std::optional<std::int64_t> StreamGroup::lag(const StreamLog& log) const {
  if (log.entries_added == 0 || log.empty()) return 0;
  const StreamId first = log.first_id();
  if (last_delivered < first && log.max_deleted_id < first) return static_cast<std::int64_t>(log.size());
  const auto read = entries_read && !log.may_have_gaps_from(last_delivered) ? entries_read
                                                                            : log.added_up_to(last_delivered);
  if (!read) return std::nullopt;
  return static_cast<std::int64_t>(log.entries_added - static_cast<std::uint64_t>(*read));
}

const StreamConsumer* StreamGroup::find_consumer(std::string_view name) const {
  const NameIndex* index = names_.find(name);
  return index ? consumers_.find(index->number) : nullptr;
}

StreamConsumer* StreamGroup::find_consumer(std::string_view name) {
  const NameIndex* index = std::as_const(names_).find(name);
  return index ? consumers_.find(index->number) : nullptr;
}

StreamConsumer& StreamGroup::add_consumer(std::string_view name, Time now) {
  names_.insert({streams::Name(name), ++last_number_});
  try {
    StreamConsumer& consumer = consumers_.insert(StreamConsumer(last_number_, name, now));
    ++consumer_count_;
    return consumer;
  } catch (...) {
    names_.erase(name);
    throw;
  }
}

void StreamGroup::remove_consumer(const StreamConsumer& consumer) {
  while (consumer.pending_count() > 0) acknowledge(by_owner_.lower_bound({consumer.key(), {}})->id);
  names_.erase(consumer.name());
  consumers_.erase(consumer.key());
  --consumer_count_;
}

void StreamGroup::add_to_owner(const PendingEntry& entry) {
  if (entry.is_released()) {
    ++released_count_;
  } else {
    by_owner_.insert({entry.owner, entry.id});
    ++consumers_.find(entry.owner)->pending_count_;
  }
}

void StreamGroup::take_from_owner(const PendingEntry& entry) noexcept {
  if (entry.is_released()) {
    --released_count_;
  } else {
    by_owner_.erase({entry.owner, entry.id});
    --consumers_.find(entry.owner)->pending_count_;
  }
}

void StreamGroup::put(const PendingEntry& entry) {
  PendingEntry* const old = pending_.find(entry.id);
  const bool changes_hands = !old || old->owner != entry.owner;
  by_time_.insert(TimeIndex(entry));
  try {
    if (!old) pending_.insert(entry);
    if (changes_hands) add_to_owner(entry);
  } catch (...) {
    if (!old && pending_.find(entry.id)) pending_.erase(entry.id);
    by_time_.erase(TimeIndex(entry).key());
    throw;
  }
  if (!old) return;
  by_time_.erase(TimeIndex(*old).key());
  if (changes_hands) take_from_owner(*old);
  *old = entry;
}

bool StreamGroup::acknowledge(StreamId id) noexcept {
  const PendingEntry* entry = pending_.find(id);
  if (!entry) return false;
  by_time_.erase(TimeIndex(*entry).key());
  take_from_owner(*entry);
  pending_.erase(id);
  return true;
}

std::size_t StreamGroup::memory() const {
  return name_.memory() + consumers_.memory() + names_.memory() + pending_.memory() + by_owner_.memory() +
         by_time_.memory();
}

std::uint64_t StreamGroup::relocate_some(std::uint64_t cursor) {
  name_.relocate();
  return streams::relocate_some_of(cursor, consumers_, names_, pending_, by_owner_, by_time_);
}

void StreamGroup::discard_content() {
  streams::Name kept = name_;
  streams::discard(*this);
  name_ = std::move(kept);
}

bool StreamGroup::dispose(std::size_t& budget) {
  return consumers_.dispose(budget) && names_.dispose(budget) && pending_.dispose(budget) &&
         by_owner_.dispose(budget) && by_time_.dispose(budget);
}

}  // namespace aerie::store

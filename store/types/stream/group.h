#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "store/types/stream/global_count.h"
#include "store/types/stream/id.h"
#include "store/types/stream/log.h"
#include "store/types/stream/tree.h"

namespace aerie::store {

class StreamConsumer {
 public:
  std::string_view name() const { return name_.view(); }
  std::size_t pending_count() const { return pending_count_; }

  std::uint64_t key() const { return number_; }
  std::size_t owned_memory() const { return name_.memory(); }
  void relocate() { name_.relocate(); }

  // When it last tried to read or claim, and when it last got something.
  Time seen;
  std::optional<Time> active;

 private:
  friend class StreamGroup;

  StreamConsumer(std::uint64_t number, std::string_view name, Time now)
      : seen(now), number_(number), name_(name) {}

  std::uint64_t number_;
  streams::Name name_;
  std::size_t pending_count_ = 0;
};

// An entry that was delivered and is not yet acknowledged.
struct PendingEntry {
  StreamId key() const { return id; }
  // Whether XNACK gave it back. It then has no owner, and was "delivered" at time 0.
  bool is_released() const { return owner == 0; }

  StreamId id;
  Time delivered;
  std::int64_t deliveries;
  // The consumer's key().
  std::uint64_t owner;
  // Orders entries that were delivered in the same millisecond.
  std::uint64_t turn;
};

// A consumer group. Pointers to its consumers last until one is added or removed, and those to its pending
// entries until any of them changes. A visitor returns false to stop, and must not change the group.
class StreamGroup {
 public:
  StreamGroup(std::string_view name, StreamId last, std::optional<std::int64_t> read)
      : last_delivered(last), entries_read(read), name_(name) {}

  std::string_view name() const { return name_.view(); }
  // Moves last_delivered to `id`, the next entry of the log.
  void advance(StreamId id, const StreamLog& log);
  // How many of the log's entries are still to be delivered, if that can be known.
  std::optional<std::int64_t> lag(const StreamLog& log) const;

  // Of all groups in the process.
  static bool any_has_consumers() { return decltype(consumer_count_)::total() > 0; }
  static bool any_has_released() { return decltype(released_count_)::total() > 0; }

  std::size_t consumer_count() const { return consumer_count_.count(); }
  const StreamConsumer* find_consumer(std::string_view name) const;
  StreamConsumer* find_consumer(std::string_view name);
  // The name must be new.
  StreamConsumer& add_consumer(std::string_view name, Time now);
  // Its pending entries go with it.
  void remove_consumer(const StreamConsumer& consumer);
  // In the order of their names, from `from` on.
  template <class Visit>
  void visit_consumers(std::string_view from, Visit visit) const {
    names_.visit_from(from, [&](const NameIndex& index) { return visit(*consumers_.find(index.number)); });
  }

  // In ID order.
  const streams::Tree<PendingEntry>& pending() const { return pending_; }
  std::size_t released_count() const { return released_count_.count(); }
  // Null for a released entry.
  const StreamConsumer* owner_of(const PendingEntry& entry) const { return consumers_.find(entry.owner); }
  // One consumer's pending entries, in ID order.
  template <class Visit>
  void visit_pending_of(const StreamConsumer& consumer, StreamId from, Visit visit) const {
    by_owner_.visit_from({consumer.key(), from}, [&](const OwnerIndex& index) {
      return index.owner == consumer.key() && visit(*pending_.find(index.id));
    });
  }
  // The released entries in the order of their release, then the others from the longest idle on. A walk can
  // resume at a released entry by its `turn`.
  template <class Visit>
  void visit_by_idleness(Visit visit, std::uint64_t from_turn = 0) const {
    by_time_.visit_from({Time::min(), from_turn},
                        [&](const TimeIndex& index) { return visit(*pending_.find(index.id)); });
  }

  // These two make the entry pending if it is not. If they throw, nothing has changed.
  void assign(StreamId id, StreamConsumer& consumer, Time delivered, std::int64_t deliveries) {
    put({id, delivered, deliveries, consumer.key(), ++last_number_});
  }
  void release(StreamId id, std::int64_t deliveries) { put({id, Time(), deliveries, 0, ++last_number_}); }
  // False if the entry was not pending.
  bool acknowledge(StreamId id) noexcept;

  std::string_view key() const { return name(); }
  std::size_t memory() const;
  std::uint64_t relocate_some(std::uint64_t cursor);
  bool dispose(std::size_t& budget);
  // Leaves only the name, and has the rest freed in slices.
  void discard_content();

  StreamId last_delivered;
  // How many entries of the stream's whole history are up to last_delivered, if known.
  std::optional<std::int64_t> entries_read;

 private:
  struct NameIndex {
    std::string_view key() const { return name.view(); }
    std::size_t owned_memory() const { return name.memory(); }
    void relocate() { name.relocate(); }
    streams::Name name;
    std::uint64_t number;
  };
  struct OwnerIndex {
    std::pair<std::uint64_t, StreamId> key() const { return {owner, id}; }
    std::uint64_t owner;
    StreamId id;
  };
  struct TimeIndex {
    explicit TimeIndex(const PendingEntry& entry)
        : time(entry.is_released() ? Time::min() : entry.delivered), turn(entry.turn), id(entry.id) {}
    std::pair<Time, std::uint64_t> key() const { return {time, turn}; }
    Time time;
    std::uint64_t turn;
    StreamId id;
  };

  void put(const PendingEntry& entry);
  void add_to_owner(const PendingEntry& entry);
  void take_from_owner(const PendingEntry& entry) noexcept;

  streams::Name name_;
  // Everything refers to a consumer by its number, so that compaction can move any part.
  streams::Tree<StreamConsumer> consumers_;
  streams::Tree<NameIndex> names_;
  streams::Tree<PendingEntry> pending_;
  streams::Tree<OwnerIndex> by_owner_;
  streams::Tree<TimeIndex> by_time_;
  streams::GlobalCount<StreamConsumer> consumer_count_;
  streams::GlobalCount<PendingEntry> released_count_;
  // Gives consumers their numbers and pending entries their turns.
  std::uint64_t last_number_ = 0;
};

}  // namespace aerie::store

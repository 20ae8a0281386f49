#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "store/types/stream/entry_block.h"
#include "store/types/stream/global_count.h"
#include "store/types/stream/id.h"
#include "store/types/stream/tree.h"

namespace aerie::store {

// The idempotent IDs (iids) that producers have lately given their entries, so that a message which is sent
// again is not added again. A record expires `duration` after the time in its entry's ID, but never before
// the producer's earlier ones. Expired records are hidden at once, and freed by later writes.
class StreamIdempotency {
 public:
  static constexpr std::chrono::seconds longest_duration{86400};
  static constexpr std::size_t largest_max_size = 10000;

  struct Producer {
    std::string_view key() const { return name.view(); }
    std::size_t owned_memory() const { return name.memory(); }
    void relocate() { name.relocate(); }
    streams::Name name;
    std::uint64_t number;
    // Of its records, expired ones included.
    std::size_t size = 0;
  };
  struct Tracked {
    std::size_t producers = 0;
    std::size_t records = 0;
  };

  // The iid that IDMPAUTO gives an entry. The order of the pairs does not matter. Redis's is another.
  static std::array<char, 16> digest(StreamWords words);

  // In the order of their names.
  const streams::Tree<Producer>& producers() const { return records_.producers; }
  // Calls visit(iid, StreamId) for the producer's records, oldest first, until it returns false.
  template <class Visit>
  void visit_records(const Producer& producer, Visit visit) const {
    records_.by_age.visit_from({producer.number, 0}, [&](const Record& record) {
      return record.producer == producer.number && visit(record.iid.view(), record.id);
    });
  }
  Tracked tracked(Time now) const;

  // Frees the producer's expired records, which must come before a find() that is to respect the duration.
  void expire(std::string_view producer, Time now);
  // Frees a few expired records, of one producer after another.
  void expire_some(Time now) {
    if (!records_.producers.empty()) sweep(now);
  }
  std::optional<StreamId> find(std::string_view producer, std::string_view iid) const;
  // Replaces any record of this iid, drops the producer's oldest beyond max_size, and counts in `added`.
  void record(std::string_view producer, std::string_view iid, StreamId id);
  void clear() { streams::discard(records_); }

  std::size_t memory() const { return records_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) {
    return streams::relocate_some_of(cursor, records_.producers, records_.by_age, records_.by_iid);
  }
  bool dispose(std::size_t& budget) { return records_.dispose(budget); }

  std::chrono::seconds duration() const { return duration_; }
  std::size_t max_size() const { return max_size_; }
  std::uint64_t added() const { return added_; }
  std::uint64_t duplicates() const { return duplicates_; }
  void count_duplicate() { ++duplicates_; }
  // A loader sets the limits before the records, and the counts after them.
  void set_limits(std::chrono::seconds duration, std::size_t max_size);
  void set_counts(std::uint64_t added, std::uint64_t duplicates);

  // Whether it differs from a new one, and whether any in the process does.
  bool is_used() const { return is_used_.count() > 0; }
  static bool any_is_used() { return decltype(is_used_)::total() > 0; }

 private:
  static constexpr std::chrono::seconds usual_duration{100};
  static constexpr std::size_t usual_max_size = 100;

  struct Record {
    std::pair<std::uint64_t, std::uint64_t> key() const { return {producer, turn}; }
    std::size_t owned_memory() const { return iid.memory(); }
    void relocate() { iid.relocate(); }
    std::uint64_t producer;
    std::uint64_t turn;
    streams::Name iid;
    StreamId id;
  };
  struct IidIndex {
    std::pair<std::uint64_t, std::string_view> key() const { return {producer, iid.view()}; }
    std::size_t owned_memory() const { return iid.memory(); }
    void relocate() { iid.relocate(); }
    std::uint64_t producer;
    std::uint64_t turn;
    streams::Name iid;
  };
  struct Records {
    std::size_t memory() const { return producers.memory() + by_age.memory() + by_iid.memory(); }
    bool dispose(std::size_t& budget) {
      return producers.dispose(budget) && by_age.dispose(budget) && by_iid.dispose(budget);
    }
    streams::Tree<Producer> producers;
    streams::Tree<Record> by_age;
    streams::Tree<IidIndex> by_iid;
  };

  bool has_expired(StreamId id, Time now) const;
  const Record& oldest(const Producer& producer) const {
    return *records_.by_age.lower_bound({producer.number, 0});
  }
  void forget(Producer& producer, const Record& record) noexcept;
  void expire(Producer& producer, Time now, std::size_t maximum);
  void sweep(Time now);
  void update_is_used();

  Records records_;
  std::chrono::seconds duration_ = usual_duration;
  std::size_t max_size_ = usual_max_size;
  std::uint64_t added_ = 0;
  std::uint64_t duplicates_ = 0;
  streams::GlobalCount<Records> is_used_;
  // Gives producers their numbers and records their turns.
  std::uint64_t last_number_ = 0;
  // Where sweep() goes on, as a position among the producers.
  std::uint64_t sweep_cursor_ = 0;
};

}  // namespace aerie::store

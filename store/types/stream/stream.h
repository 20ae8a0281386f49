#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/keyspace/collection.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/stream/group.h"
#include "store/types/stream/id.h"
#include "store/types/stream/idempotency.h"
#include "store/types/stream/log.h"

namespace aerie::store {

// The IDs that some group may have pending, so that deleting another entry need not look into every group.
struct PendingRange {
  static PendingRange none() { return {StreamId::max(), StreamId()}; }

  bool contains(StreamId id) const { return id >= lowest && id <= highest; }
  void include(StreamId id) {
    lowest = std::min(lowest, id);
    highest = std::max(highest, id);
  }

  StreamId lowest;
  StreamId highest = StreamId::max();
};

// A view of a value as a stream: its entries, its consumer groups and its idempotency records. The parts that
// it hands out last while the value does, but not across a step of compaction.
//
// To rebuild a stream: append() the entries and then set log()'s three marks; add_group(), add_consumer(),
// assign() each pending entry and release() the NACKed ones in their order; set idempotency()'s limits,
// record() and set its counts. Any call that can change something turns an empty value into a stream with no
// entries.
class Stream {
 public:
  static constexpr Type type = Type::stream;

  Stream(Value& value, const EncodingLimits& limits) : value_(value), limits_(limits) {}

  const StreamLog& log() const { return state().log; }
  StreamLog& log() { return state().log; }
  void append(StreamId id, StreamWords words) { log().append(id, words, limits_); }

  // In the order of their names. Adding or removing a group may move the others.
  const streams::Tree<StreamGroup>& groups() const { return state().groups; }
  const StreamGroup* find_group(std::string_view name) const { return groups().find(name); }
  StreamGroup* find_group(std::string_view name) { return state().groups.find(name); }
  template <class Visit>
  void for_each_group(Visit visit) {
    state().groups.edit_each(visit);
  }
  // The name must be new.
  StreamGroup& add_group(std::string_view name, StreamId last_delivered,
                         std::optional<std::int64_t> entries_read) {
    return state().groups.insert(StreamGroup(name, last_delivered, entries_read));
  }
  // False if there is no such group.
  bool remove_group(std::string_view name);
  // It starts out with all IDs. Whoever makes an entry pending in a stream that is in use includes it.
  PendingRange& pending_range() { return state().pending_range; }
  // Whether some group has yet to be given the entry, or to acknowledge it.
  bool is_awaited(StreamId id) const;

  const StreamIdempotency& idempotency() const { return state().idempotency; }
  StreamIdempotency& idempotency() { return state().idempotency; }

 private:
  class State final : public CollectionOf<State, Type::stream> {
   public:
    bool empty() const override { return false; }
    std::string_view encoding() const override { return "stream"; }
    // Takes a few additions for each group.
    std::size_t memory() const override;
    std::uint64_t relocate_some(std::uint64_t cursor) override;
    bool dispose_some() override;

    StreamLog log;
    streams::Tree<StreamGroup> groups;
    PendingRange pending_range;
    StreamIdempotency idempotency;
  };

  const State& state() const { return value_.is_object() ? value_.object<State>() : nothing(); }
  State& state() {
    if (!value_.is_object()) [[unlikely]]
      make_state();
    return value_.object<State>();
  }
  static const State& nothing();
  void make_state();

  Value& value_;
  const EncodingLimits& limits_;
};

}  // namespace aerie::store

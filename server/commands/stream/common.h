#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/call.h"
#include "store/types/stream/stream.h"

// What the stream commands share: IDs in requests, entries in replies, and changes of groups as propagated.
namespace aerie::streams {

using store::Stream;
using store::StreamConsumer;
using store::StreamEntry;
using store::StreamGroup;
using store::StreamId;
using store::StreamIdText;

// "ms-sequence", or "ms" with `missing_sequence`.
std::optional<StreamId> parse_id(std::string_view word, std::uint64_t missing_sequence = 0);
StreamId to_id(std::string_view word, std::uint64_t missing_sequence = 0);
std::vector<StreamId> to_ids(Arguments words);
// Also "-" and "+".
StreamId to_bound(std::string_view word, std::uint64_t missing_sequence = 0);
// The ends of a range, which "(" makes exclusive.
StreamId to_start(std::string_view word);
StreamId to_end(std::string_view word);

// What becomes of the groups' references to an entry that is removed.
enum class References : std::uint8_t {
  keep,     // KEEPREF
  remove,   // DELREF
  respect,  // ACKED: the entry stays while a group awaits it.
};
// Reads such an option, unless one has been read.
bool accept_references(ArgumentReader& args, std::optional<References>& references);

std::string no_key_or_group_error(std::string_view key, std::string_view group);
std::string no_group_error(std::string_view key, std::string_view group);
// The group, whose stream need not exist. If there is none, the command fails on its return.
template <class Handle>
auto* require_group(Call& call, Handle& stream, std::string_view name) {
  auto* group = stream ? stream->find_group(name) : nullptr;
  if (!group) call.fail_on_return(no_key_or_group_error(stream.key(), name));
  return group;
}

// To acknowledge or claim entries, which Redis counts as a hit or a miss, like a read.
inline Write<Stream> open_for_consumer(Call& call, std::string_view key) {
  call.read<Stream>(key, Use::inspect);
  return call.write<Stream>(key);
}

// Makes an empty stream, with the configured defaults, if the key is missing.
Stream create_stream(const Call& call, Write<Stream>& stream);

inline void reply_id(ReplyWriter& reply, StreamId id) { reply.bulk(StreamIdText(id).view()); }
void reply_fields(ReplyWriter& reply, const StreamEntry& entry);
void reply_entry(ReplyWriter& reply, const StreamEntry& entry);
enum class Direction : std::uint8_t { forwards, backwards };
// An array of at most `count` entries; 0 is no limit.
void reply_range(ReplyWriter& reply, const store::StreamLog& log, StreamId low, StreamId high,
                 std::uint64_t count, Direction direction = Direction::forwards);

// Propagates `head`, then the IDs, then `options`: not at all if there is no ID, and many IDs in several
// commands.
void propagate_ids(Call& call, std::initializer_list<Word> head, std::span<const StreamId> ids,
                   Arguments options = {});
// Removes the entries from every group's pending list, and propagates that. Whether any was there.
bool acknowledge_everywhere(Call& call, Write<Stream>& stream, std::span<const StreamId> ids);

// A consumer at work in one command, who is made if new. What it is given is propagated as XCLAIM.
class Claimant {
 public:
  Claimant(Call& call, Write<Stream>& stream, StreamGroup& group, std::string_view name);

  StreamConsumer& consumer() const { return consumer_; }
  // Makes the entry pending for this consumer.
  // A stream that migrates here is rebuilt by claims, which are no activity of its consumers.
  bool is_imported() const;
  void take(StreamId id, Time delivered, std::int64_t deliveries);
  // Propagates the rest, and the group's position if that has moved.
  void finish();

 private:
  void propagate_run();

  Call& call_;
  std::string_view key_;
  StreamGroup& group_;
  store::PendingRange& pending_range_;
  StreamConsumer& consumer_;
  StreamId first_position_;
  // Entries that were taken one after another with the same time and count.
  std::vector<StreamId> run_;
  Time run_time_;
  std::int64_t run_deliveries_ = 0;
};

// The count after one more delivery. The highest, which XNACK FATAL sets, stays.
std::int64_t one_more(std::int64_t deliveries);
// A released entry is idle enough for anything.
inline bool is_idle_for(const store::PendingEntry& entry, std::int64_t milliseconds, Time now) {
  return milliseconds <= 0 || entry.is_released() ||
         entry.delivered.time_since_epoch().count() <= now.time_since_epoch().count() - milliseconds;
}
// Milliseconds since `time`, or 0 if the clock has gone back.
std::int64_t age_of(Time time, Time now);

}  // namespace aerie::streams

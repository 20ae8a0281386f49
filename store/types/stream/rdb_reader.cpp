#include "store/types/stream/rdb_reader.h"

#include <algorithm>
#include <limits>
#include <string>

#include "store/rdb/packed.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* damaged_node = "a stream's node is damaged";

StreamId raw_id(std::string_view bytes) {
  require(bytes.size() == sizeof(StreamId), "a stream's ID has the wrong size");
  return {__builtin_bswap64(load<std::uint64_t>(bytes.data())),
          __builtin_bswap64(load<std::uint64_t>(bytes.data() + 8))};
}

// Kept where the time since then cannot overflow.
Time past_time(std::int64_t ms) {
  return Time(Time::duration(std::clamp<std::int64_t>(ms, 0, std::numeric_limits<std::int64_t>::max() / 2)));
}

std::int64_t next_count(ListpackReader& node) {
  const std::int64_t count = node.next_integer();
  require(count >= 0 && count <= std::numeric_limits<std::int32_t>::max(), damaged_node);
  return count;
}

}  // namespace

bool StreamReader::read_some(Stream stream) {
  const std::uint64_t end = in_.offset() + work_per_slice / 4;
  while (part_ != Part::done && in_.offset() < end) {
    if (left_ == 0) {
      finish_part(stream);
    } else {
      --left_;
      read_item(stream);
    }
  }
  return part_ == Part::done;
}

void StreamReader::read_item(Stream& stream) {
  if (part_ == Part::nodes) return read_node(stream);
  if (part_ == Part::groups) return read_group(stream);
  read_producer(stream.idempotency());
}

void StreamReader::finish_part(Stream& stream) {
  if (part_ == Part::nodes) {
    read_marks(stream.log());
    left_ = in_.count();
    part_ = Part::groups;
  } else if (part_ == Part::groups && type_ >= Code::stream_with_idempotency) {
    read_limits(stream.idempotency());
    left_ = in_.count();
    part_ = Part::producers;
  } else {
    if (part_ == Part::producers) {
      const std::uint64_t added = in_.length();
      stream.idempotency().set_counts(added, in_.length());
    }
    part_ = Part::done;
  }
}

void StreamReader::read_node(Stream& stream) {
  const StreamId base = raw_id(in_.string());
  const std::string_view bytes = in_.string();
  ListpackReader node(bytes);
  std::int64_t live = next_count(node);
  std::int64_t deleted = next_count(node);
  fields_.clear();
  for (std::int64_t count = next_count(node); count > 0; --count) fields_.add(node.next());
  const StreamWords fields = fields_.views();
  require(node.next_integer() == 0, damaged_node);

  for (std::size_t total = 0; !node.done();) {
    const std::int64_t flags = node.next_integer();
    const StreamId id{base.ms + static_cast<std::uint64_t>(node.next_integer()),
                      base.sequence + static_cast<std::uint64_t>(node.next_integer())};
    read_entry_words(node, flags & entry_shares_fields, fields);
    total += words_.bytes();
    require(words_.bytes() <= StreamLog::largest_entry && total <= greatest_node_growth * bytes.size(),
            "a stream's entries are too big");
    if (flags & entry_is_deleted) {
      --deleted;
    } else {
      require(id > stream.log().last_id, "a stream's entries are out of order");
      stream.append(id, words_.views());
      --live;
    }
  }
  require(live == 0 && deleted == 0, damaged_node);
}

void StreamReader::read_entry_words(ListpackReader& node, bool shares_fields, StreamWords fields) {
  const std::int64_t pairs = shares_fields ? std::ssize(fields) : next_count(node);
  words_.clear();
  for (std::int64_t pair = 0; pair < pairs; ++pair) {
    words_.add(shares_fields ? fields[static_cast<std::size_t>(pair)] : node.next());
    words_.add(node.next());
  }
  require(pairs > 0 && node.next_integer() == (shares_fields ? pairs + 3 : 2 * pairs + 4), damaged_node);
}

void StreamReader::read_marks(StreamLog& log) {
  require(in_.length() == log.size(), "a stream's length is not the number of its entries");
  const StreamId last_id = read_id();
  require(last_id >= log.last_id, "a stream's last ID is before its last entry");
  log.last_id = last_id;
  if (type_ < Code::stream_with_counts) return;
  read_id();  // The first entry's.
  log.max_deleted_id = read_id();
  log.entries_added = in_.length();
  require(log.entries_added >= log.size(), "a stream has more entries than were ever added");
}

void StreamReader::read_group(Stream& stream) {
  const std::string name(in_.string());
  require(stream.find_group(name) == nullptr, "a consumer group comes twice");
  const StreamId last_delivered = read_id();
  std::optional<std::int64_t> entries_read;
  if (type_ < Code::stream_with_counts) {
    entries_read = stream.log().added_up_to(last_delivered);
  } else if (const auto count = static_cast<std::int64_t>(in_.length()); count >= 0) {
    entries_read = count;
  }
  StreamGroup& group = stream.add_group(name, last_delivered, entries_read);
  read_pending();
  read_consumers(group);
  if (type_ >= Code::stream_with_released) read_released(group);
  require(group.pending().size() == pending_.size(), "a pending entry has no consumer");
}

void StreamReader::read_pending() {
  pending_.clear();
  for (std::uint64_t count = in_.count(); count > 0; --count) {
    const StreamId id = raw_id(in_.take(sizeof(StreamId)));
    require(pending_.empty() || id > pending_.back().id, "a group's pending entries are out of order");
    const Time delivered = past_time(in_.raw<std::int64_t>());
    const auto deliveries = std::min<std::uint64_t>(in_.length(), std::numeric_limits<std::int64_t>::max());
    pending_.push_back({id, delivered, static_cast<std::int64_t>(deliveries), std::nullopt});
  }
}

StreamReader::Pending& StreamReader::next_unowned() {
  const StreamId id = raw_id(in_.take(sizeof(StreamId)));
  const auto found = std::ranges::lower_bound(pending_, id, {}, &Pending::id);
  require(found != pending_.end() && found->id == id, "a pending entry is missing from its group");
  require(!found->owner, "a pending entry has two owners");
  return *found;
}

void StreamReader::read_consumers(StreamGroup& group) {
  std::vector<std::string> names;
  for (std::uint64_t count = in_.count(); count > 0; --count) {
    const std::string& name = names.emplace_back(in_.string());
    require(group.find_consumer(name) == nullptr, "a consumer comes twice");
    StreamConsumer& consumer = group.add_consumer(name, past_time(in_.raw<std::int64_t>()));
    if (type_ < Code::stream_with_activity) {
      consumer.active = consumer.seen;
    } else if (const auto active = in_.raw<std::int64_t>(); active != absent) {
      consumer.active = past_time(active);
    }
    for (std::uint64_t owned = in_.count(); owned > 0; --owned) next_unowned().owner = names.size() - 1;
  }
  // In ID order, which then also orders the entries that were delivered in the same millisecond.
  for (const Pending& entry : pending_) {
    if (entry.owner)
      group.assign(entry.id, *group.find_consumer(names[*entry.owner]), entry.delivered, entry.deliveries);
  }
}

void StreamReader::read_released(StreamGroup& group) {
  for (std::uint64_t count = in_.count(); count > 0; --count) {
    const Pending& entry = next_unowned();
    require(group.pending().find(entry.id) == nullptr, "a released entry comes twice");
    group.release(entry.id, entry.deliveries);
  }
}

void StreamReader::read_limits(StreamIdempotency& idempotency) {
  const std::chrono::seconds duration(static_cast<std::int64_t>(in_.length()));
  const std::uint64_t max_size = in_.length();
  require(duration.count() > 0 && duration <= StreamIdempotency::longest_duration && max_size > 0 &&
              max_size <= StreamIdempotency::largest_max_size,
          "a stream's idempotency limits are out of range");
  idempotency.set_limits(duration, max_size);
}

void StreamReader::read_producer(StreamIdempotency& idempotency) {
  const std::string producer(in_.string());
  require(idempotency.producers().find(producer) == nullptr, "a stream's producer comes twice");
  for (std::uint64_t count = in_.count(); count > 0; --count) {
    const std::string iid(in_.string());
    require(!idempotency.find(producer, iid), "an idempotent ID comes twice");
    idempotency.record(producer, iid, read_id());
  }
}

}  // namespace aerie::store::rdb

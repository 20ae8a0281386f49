#include "store/types/stream/rdb_writer.h"

#include <string_view>

#include "store/rdb/listpack_writer.h"

namespace aerie::store::rdb {
namespace {

void write_id(Output& out, StreamId id) {
  out.length(id.ms);
  out.length(id.sequence);
}

void write_raw_id(Output& out, StreamId id) {
  out.raw(__builtin_bswap64(id.ms));
  out.raw(__builtin_bswap64(id.sequence));
  out.count_item();
}

void write_marks(Output& out, const StreamLog& log) {
  out.length(log.size());
  write_id(out, log.last_id);
  write_id(out, log.first_id());
  write_id(out, log.max_deleted_id);
  out.length(log.entries_added);
}

// Makes a name the least one that is after it.
void step_past(std::string& name) { name.push_back('\0'); }

bool have_same_fields(StreamEntry::Reader a, StreamEntry::Reader b) {
  if (a.pairs() != b.pairs()) return false;
  for (std::size_t pair = 0; pair < a.pairs(); ++pair) {
    if (a.field() != b.field()) return false;
    a.value();
    b.value();
  }
  return true;
}

void pack_entry(ListpackWriter& node, const StreamEntry& entry, const StreamEntry& first, bool may_share) {
  StreamEntry::Reader words = entry.read();
  const bool shares = may_share && have_same_fields(words, first.read());
  const auto pairs = static_cast<std::int64_t>(words.pairs());
  node.add(shares ? entry_shares_fields : 0);
  node.add(static_cast<std::int64_t>(entry.id().ms - first.id().ms));
  node.add(static_cast<std::int64_t>(entry.id().sequence - first.id().sequence));
  if (!shares) node.add(pairs);
  for (std::int64_t pair = 0; pair < pairs; ++pair) {
    const std::string_view field = words.field();
    if (!shares) node.add(field);
    node.add(words.value());
  }
  node.add(shares ? pairs + 3 : 2 * pairs + 4);
}

std::string_view pack_block(Buffer& buffer, const StreamBlock& block, const StreamEntry& first) {
  ListpackWriter node(buffer);
  StreamEntry::Reader words = first.read();
  node.add(static_cast<std::int64_t>(block.size()));
  node.add(std::int64_t{0});
  node.add(static_cast<std::int64_t>(words.pairs()));
  for (std::size_t pair = 0; pair < words.pairs(); ++pair) {
    node.add(words.field());
    words.value();
  }
  node.add(std::int64_t{0});
  // Spelling the fields out now and then keeps even the longest node within what the reader takes.
  std::size_t count = 0;
  block.for_each([&](const StreamEntry& entry) {
    pack_entry(node, entry, first, ++count % (greatest_node_growth / 2) != 0);
  });
  return node.finish();
}

}  // namespace

bool StreamWriter::write_some(Output& out, const Stream& stream) {
  while (part_ != Part::done && out.has_time()) part_ = step(out, stream);
  return part_ == Part::done;
}

StreamWriter::Part StreamWriter::step(Output& out, const Stream& stream) {
  switch (part_) {
    case Part::start: out.length(stream.log().blocks().size()); return Part::nodes;
    case Part::nodes: return write_node(out, stream);
    case Part::group: return write_group(out, stream);
    case Part::pending: return write_pending(out, *stream.find_group(group_));
    case Part::consumer: return write_consumer(out, *stream.find_group(group_));
    case Part::consumers_pending: return write_consumers_pending(out, *stream.find_group(group_));
    case Part::released: return write_released(out, *stream.find_group(group_));
    case Part::producers: return write_producer(out, stream.idempotency());
    case Part::done: break;
  }
  return Part::done;
}

StreamWriter::Part StreamWriter::write_node(Output& out, const Stream& stream) {
  if (const StreamBlock* block = stream.log().blocks().lower_bound(id_)) {
    const StreamEntry first = block->at(block->first_offset());
    out.length(sizeof(StreamId));
    write_raw_id(out, first.id());
    out.string(pack_block(node_, *block, first));
    if (const auto next = block->key().next()) {
      id_ = *next;
      return Part::nodes;
    }
  }
  write_marks(out, stream.log());
  out.length(stream.groups().size());
  return Part::group;
}

StreamWriter::Part StreamWriter::write_group(Output& out, const Stream& stream) {
  if (const StreamGroup* group = stream.groups().lower_bound(group_)) {
    group_ = group->name();
    out.string(group_);
    write_id(out, group->last_delivered);
    out.length(static_cast<std::uint64_t>(group->entries_read.value_or(absent)));
    out.length(group->pending().size());
    id_ = {};
    return Part::pending;
  }
  if (type_ < Code::stream_with_idempotency) return Part::done;
  const StreamIdempotency& idempotency = stream.idempotency();
  out.length(static_cast<std::uint64_t>(idempotency.duration().count()));
  out.length(idempotency.max_size());
  out.length(idempotency.producers().size());
  return Part::producers;
}

StreamWriter::Part StreamWriter::write_pending(Output& out, const StreamGroup& group) {
  bool is_cut = false;
  group.pending().visit_from(StreamId(id_), [&](const PendingEntry& entry) {
    id_ = entry.id;
    is_cut = !out.has_time();
    if (is_cut) return false;
    write_raw_id(out, entry.id);
    out.time(entry.delivered);
    out.length(static_cast<std::uint64_t>(entry.deliveries));
    return true;
  });
  if (is_cut) return Part::pending;
  out.length(group.consumer_count());
  consumer_.clear();
  return Part::consumer;
}

StreamWriter::Part StreamWriter::write_consumer(Output& out, const StreamGroup& group) {
  const StreamConsumer* consumer = nullptr;
  group.visit_consumers(consumer_, [&](const StreamConsumer& next) {
    consumer = &next;
    return false;
  });
  if (!consumer) {
    if (type_ < Code::stream_with_released) return leave_group();
    out.length(group.released_count());
    turn_ = 0;
    return Part::released;
  }
  consumer_ = consumer->name();
  out.string(consumer_);
  out.time(consumer->seen);
  if (type_ >= Code::stream_with_activity) out.time(consumer->active.value_or(Time(Time::duration(absent))));
  out.length(consumer->pending_count());
  id_ = {};
  return Part::consumers_pending;
}

StreamWriter::Part StreamWriter::write_consumers_pending(Output& out, const StreamGroup& group) {
  bool is_cut = false;
  group.visit_pending_of(*group.find_consumer(consumer_), id_, [&](const PendingEntry& entry) {
    id_ = entry.id;
    is_cut = !out.has_time();
    if (!is_cut) write_raw_id(out, entry.id);
    return !is_cut;
  });
  if (is_cut) return Part::consumers_pending;
  step_past(consumer_);
  return Part::consumer;
}

StreamWriter::Part StreamWriter::write_released(Output& out, const StreamGroup& group) {
  bool is_cut = false;
  const auto write = [&](const PendingEntry& entry) {
    if (!entry.is_released()) return false;
    turn_ = entry.turn;
    is_cut = !out.has_time();
    if (!is_cut) write_raw_id(out, entry.id);
    return !is_cut;
  };
  group.visit_by_idleness(write, turn_);
  return is_cut ? Part::released : leave_group();
}

StreamWriter::Part StreamWriter::leave_group() {
  step_past(group_);
  return Part::group;
}

// A producer has a bounded number of records, so they are written together.
StreamWriter::Part StreamWriter::write_producer(Output& out, const StreamIdempotency& idempotency) {
  const StreamIdempotency::Producer* producer = idempotency.producers().lower_bound(producer_);
  if (!producer) {
    out.length(idempotency.added());
    out.length(idempotency.duplicates());
    return Part::done;
  }
  producer_ = producer->key();
  out.string(producer_);
  out.length(producer->size);
  idempotency.visit_records(*producer, [&](std::string_view iid, StreamId id) {
    out.string(iid);
    write_id(out, id);
    return true;
  });
  step_past(producer_);
  return Part::producers;
}

}  // namespace aerie::store::rdb

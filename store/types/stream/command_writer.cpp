#include "store/types/stream/command_writer.h"

#include "store/keyspace/views.h"
#include "store/rdb/payload.h"

namespace aerie::store::rdb {

bool StreamCommandWriter::write_commands() {
  if (write_part(view_of<Stream>(view_.value()))) {
    part_ = static_cast<Part>(static_cast<int>(part_) + 1);
    group_.clear();
    id_ = {};
  }
  return part_ != Part::done;
}

bool StreamCommandWriter::write_part(const Stream& stream) {
  if (part_ == Part::entries) return write_entries(stream.log());
  if (part_ != Part::outline) return write_of_groups(stream);
  write_outline(stream);
  return true;
}

void StreamCommandWriter::write_outline(const Stream& stream) {
  const EncodingLimits limits;
  OwnedValue value(Type::stream);
  Stream outline(value, limits);
  // No group may have read more than this.
  outline.log().entries_added = stream.log().entries_added;
  stream.groups().for_each([&](const StreamGroup& group) {
    StreamGroup& copy = outline.add_group(group.name(), group.last_delivered, group.entries_read);
    group.visit_consumers("", [&](const StreamConsumer& consumer) {
      copy.add_consumer(consumer.name(), consumer.seen).active = consumer.active;
      return true;
    });
  });
  const StreamIdempotency& records = stream.idempotency();
  outline.idempotency().set_limits(records.duration(), records.max_size());
  records.producers().for_each([&](const StreamIdempotency::Producer& producer) {
    records.visit_records(producer, [&](std::string_view iid, StreamId id) {
      outline.idempotency().record(producer.key(), iid, id);
      return true;
    });
  });
  outline.idempotency().set_counts(records.added(), records.duplicates());
  add_command({"RESTORE", key(), "0", dump_value(value, false).view()});
}

bool StreamCommandWriter::write_entries(const StreamLog& log) {
  bool is_cut = false;
  log.visit(StreamId(id_), StreamId::max(), [&](const StreamEntry& entry) {
    id_ = entry.id();
    is_cut = !has_time();
    if (is_cut) return false;
    StreamEntry::Reader reader = entry.read();
    words_.clear();
    for (std::size_t pair = 0; pair < reader.pairs(); ++pair) {
      words_.add(reader.field());
      words_.add(reader.value());
    }
    add_command({"XADD", key(), StreamIdText(entry.id()).view()}, words_.views());
    return true;
  });
  if (is_cut) return false;
  add_command({"XSETID", key(), StreamIdText(log.last_id).view(), "ENTRIESADDED",
               std::to_string(log.entries_added), "MAXDELETEDID", StreamIdText(log.max_deleted_id).view()});
  return true;
}

bool StreamCommandWriter::write_of_groups(const Stream& stream) {
  const StreamGroup* group = stream.groups().lower_bound(group_);
  if (!group) return true;
  group_ = group->name();
  if (part_ == Part::released ? write_released(*group) : write_pending(*group, stream.log())) {
    // The least name that is after it.
    group_.push_back('\0');
    id_ = {};
    turn_ = 0;
  }
  return false;
}

bool StreamCommandWriter::write_pending(const StreamGroup& group, const StreamLog& log) {
  // Those that are passed over take time too.
  constexpr int max_looked_at = 4;
  int left = max_looked_at;
  bool is_cut = false;
  bool has_placeholders = false;
  group.pending().visit_from(StreamId(id_), [&](const PendingEntry& entry) {
    id_ = entry.id;
    is_cut = left-- == 0;
    if (is_cut) return false;
    const bool is_orphan = !log.find(entry.id);
    if (part_ == Part::orphans && is_orphan) {
      add_command({"XADD", key(), StreamIdText(entry.id).view(), "", ""});
      make_pending(group, entry);
      has_placeholders = true;
    } else if (part_ == Part::pending && !is_orphan && !entry.is_released()) {
      make_pending(group, entry);
    }
    return true;
  });
  if (has_placeholders) {
    add_command({"XTRIM", key(), "MAXLEN", "0"});
    add_command({"XSETID", key(), "0-0"});
  }
  return !is_cut;
}

bool StreamCommandWriter::write_released(const StreamGroup& group) {
  bool is_cut = false;
  const auto write = [&](const PendingEntry& entry) {
    if (!entry.is_released()) return false;
    turn_ = entry.turn;
    is_cut = !has_time();
    if (!is_cut) make_pending(group, entry);
    return !is_cut;
  };
  group.visit_by_idleness(write, turn_);
  return !is_cut;
}

void StreamCommandWriter::make_pending(const StreamGroup& group, const PendingEntry& entry) {
  const StreamIdText id(entry.id);
  if (const StreamConsumer* owner = group.owner_of(entry)) {
    add_command({"XCLAIM", key(), group.name(), owner->name(), "0", id.view(), "TIME", entry.delivered,
                 "RETRYCOUNT", entry.deliveries, "FORCE", "JUSTID"});
  } else {
    add_command({"XNACK", key(), group.name(), "FAIL", "IDS", "1", id.view(), "RETRYCOUNT", entry.deliveries,
                 "FORCE"});
  }
}

}  // namespace aerie::store::rdb

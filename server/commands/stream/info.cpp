#include <algorithm>
#include <limits>
#include <optional>

#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/commands/stream/common.h"
#include "server/commands/stream/family.h"

namespace aerie {
namespace streams {
namespace {

using store::PendingEntry;

using aerie::reply_field;
void reply_field(ReplyWriter& reply, std::string_view name, std::optional<std::int64_t> number) {
  reply.bulk(name);
  if (number) {
    reply.integer(*number);
  } else {
    reply.null();
  }
}
void reply_field(ReplyWriter& reply, std::string_view name, StreamId id) {
  reply_field(reply, name, StreamIdText(id).view());
}
void reply_field(ReplyWriter& reply, std::string_view name, const std::optional<StreamEntry>& entry) {
  reply.bulk(name);
  if (entry) {
    reply_entry(reply, *entry);
  } else {
    reply.null();
  }
}

std::int64_t unix_ms(Time time) { return time.time_since_epoch().count(); }

constexpr std::size_t stream_fields = 13;

void reply_stream_fields(Call& call, const Stream& stream) {
  ReplyWriter& reply = call.reply;
  const store::StreamLog& log = stream.log();
  reply_field(reply, "length", log.size());
  // There is no radix tree: these are the blocks, and the blocks with their index.
  reply_field(reply, "radix-tree-keys", log.blocks().size());
  reply_field(reply, "radix-tree-nodes", log.blocks().size() + 1);
  reply_field(reply, "last-generated-id", log.last_id);
  reply_field(reply, "max-deleted-entry-id", log.max_deleted_id);
  reply_field(reply, "entries-added", log.entries_added);
  reply_field(reply, "recorded-first-entry-id", log.first_id());
  const store::StreamIdempotency& idempotency = stream.idempotency();
  const auto tracked = idempotency.tracked(call.now());
  reply_field(reply, "idmp-duration", idempotency.duration().count());
  reply_field(reply, "idmp-maxsize", idempotency.max_size());
  reply_field(reply, "pids-tracked", tracked.producers);
  reply_field(reply, "iids-tracked", tracked.records);
  reply_field(reply, "iids-added", idempotency.added());
  reply_field(reply, "iids-duplicates", idempotency.duplicates());
}

void reply_progress(ReplyWriter& reply, const StreamGroup& group, const store::StreamLog& log) {
  reply_field(reply, "last-delivered-id", group.last_delivered);
  reply_field(reply, "entries-read", group.entries_read);
  reply_field(reply, "lag", group.lag(log));
}

// Starts the "pending" field, and gives a visitor that writes its `count` entries. With a group, it names
// their owners.
auto start_pending(ReplyWriter& reply, std::size_t count, const StreamGroup* group) {
  reply.bulk("pending");
  reply.array(count);
  return [&reply, group, left = count](const PendingEntry& pending) mutable {
    reply.array(group ? 4 : 3);
    reply_id(reply, pending.id);
    if (group) reply.bulk(pending.is_released() ? "" : group->owner_of(pending)->name());
    reply.integer(unix_ms(pending.delivered));
    reply.integer(pending.deliveries);
    return --left > 0 && !reply.abandoned();
  };
}

void reply_full_group(ReplyWriter& reply, const StreamGroup& group, const store::StreamLog& log,
                      std::size_t maximum) {
  reply.map(8);
  reply_field(reply, "name", group.name());
  reply_progress(reply, group, log);
  reply_field(reply, "pel-count", group.pending().size());
  reply_field(reply, "nacked-count", group.released_count());
  group.pending().visit_from({}, start_pending(reply, std::min(maximum, group.pending().size()), &group));
  reply.bulk("consumers");
  reply.array(group.consumer_count());
  group.visit_consumers("", [&](const StreamConsumer& consumer) {
    reply.map(5);
    reply_field(reply, "name", consumer.name());
    reply_field(reply, "seen-time", unix_ms(consumer.seen));
    reply_field(reply, "active-time", consumer.active ? unix_ms(*consumer.active) : -1);
    reply_field(reply, "pel-count", consumer.pending_count());
    group.visit_pending_of(consumer, {},
                           start_pending(reply, std::min(maximum, consumer.pending_count()), nullptr));
    return true;
  });
}

// How long FULL's lists may be.
std::size_t read_full_count(Call& call) {
  constexpr std::size_t usual = 10;
  if (!call.args.accept("FULL")) fail_subcommand(call);
  if (call.args.done()) return usual;
  if (call.args.remaining() != 2 || !call.args.accept("COUNT")) fail_subcommand(call);
  const std::int64_t count = call.args.next_integer();
  if (count == 0) return std::numeric_limits<std::size_t>::max();
  return count < 0 ? usual : static_cast<std::size_t>(count);
}

void xinfo_stream(Call& call) {
  const auto stream = call.read<Stream>(call.args.next());
  if (!stream) return call.fail_on_return(errors::no_such_key);
  ReplyWriter& reply = call.reply;
  const store::StreamLog& log = stream->log();
  if (call.args.done()) {
    reply.map(stream_fields + 3);
    reply_stream_fields(call, *stream);
    reply_field(reply, "groups", stream->groups().size());
    reply_field(reply, "first-entry", log.first_from({}));
    reply_field(reply, "last-entry", log.last());
    return;
  }
  const std::size_t maximum = read_full_count(call);
  reply.map(stream_fields + 2);
  reply_stream_fields(call, *stream);
  reply.bulk("entries");
  reply_range(reply, log, {}, StreamId::max(), maximum);
  reply.bulk("groups");
  reply.array(stream->groups().size());
  stream->groups().for_each([&](const StreamGroup& group) { reply_full_group(reply, group, log, maximum); });
}

void xinfo_groups(Call& call) {
  const auto stream = call.read<Stream>(call.args.next());
  if (!stream) return call.fail_on_return(errors::no_such_key);
  call.reply.array(stream->groups().size());
  stream->groups().for_each([&](const StreamGroup& group) {
    call.reply.map(6);
    reply_field(call.reply, "name", group.name());
    reply_field(call.reply, "consumers", group.consumer_count());
    reply_field(call.reply, "pending", group.pending().size());
    reply_progress(call.reply, group, stream->log());
  });
}

void xinfo_consumers(Call& call) {
  const auto stream = call.read<Stream>(call.args.next());
  if (!stream) return call.fail_on_return(errors::no_such_key);
  const std::string_view name = call.args.next();
  const StreamGroup* group = stream->find_group(name);
  if (!group) return call.fail_on_return(no_group_error(stream.key(), name));
  call.reply.array(group->consumer_count());
  group->visit_consumers("", [&](const StreamConsumer& consumer) {
    call.reply.map(4);
    reply_field(call.reply, "name", consumer.name());
    reply_field(call.reply, "pending", consumer.pending_count());
    reply_field(call.reply, "idle", age_of(consumer.seen, call.now()));
    reply_field(call.reply, "inactive", consumer.active ? age_of(*consumer.active, call.now()) : -1);
    return true;
  });
}

}  // namespace
}  // namespace streams

void add_stream_info_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::stream, AclCategory::stream,
            {
                {.name = "xinfo",
                 .arity = -2,
                 .summary = "Describes a stream and its readers.",
                 .subcommands =
                     {
                         {.name = "stream",
                          .run = streams::xinfo_stream,
                          .arity = -3,
                          .flags = readonly,
                          .keys = {key_at(2, ro_access)},
                          .syntax = "key [FULL [COUNT count]]",
                          .summary = "Describes a stream; with FULL, its entries and groups too."},
                         {.name = "groups",
                          .run = streams::xinfo_groups,
                          .arity = 3,
                          .flags = readonly,
                          .keys = {key_at(2, ro_access)},
                          .syntax = "key",
                          .summary = "Describes a stream's consumer groups."},
                         {.name = "consumers",
                          .run = streams::xinfo_consumers,
                          .arity = 4,
                          .flags = readonly,
                          .keys = {key_at(2, ro_access)},
                          .syntax = "key group",
                          .summary = "Describes a group's consumers.",
                          .tips = "nondeterministic_output"},
                         help_row(),
                     }},
            });
}

}  // namespace aerie

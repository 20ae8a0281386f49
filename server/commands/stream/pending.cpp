#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/stream/common.h"
#include "server/commands/stream/family.h"

namespace aerie {
namespace streams {
namespace {

using store::PendingEntry;

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

void reply_pending_summary(ReplyWriter& reply, const StreamGroup& group) {
  reply.array(4);
  reply.integer(static_cast<std::int64_t>(group.pending().size()));
  if (group.pending().empty()) {
    reply.null();
    reply.null();
    return reply.null_array();
  }
  reply_id(reply, group.pending().front().id);
  reply_id(reply, group.pending().back().id);
  const ReplyWriter::Placeholder placeholder = reply.defer();
  std::size_t count = 0;
  group.visit_consumers("", [&](const StreamConsumer& consumer) {
    if (consumer.pending_count() == 0) return true;
    reply.array(2);
    reply.bulk(consumer.name());
    reply.bulk_integer(static_cast<std::int64_t>(consumer.pending_count()));
    ++count;
    return true;
  });
  reply.finish_array(placeholder, count);
}

struct PendingQuery {
  std::int64_t min_idle = 0;
  StreamId low;
  StreamId high;
  std::int64_t count = 0;
  std::optional<std::string_view> consumer;
};

PendingQuery read_pending_query(ArgumentReader& args) {
  if (args.remaining() < 3 || args.remaining() > 6) fail(errors::syntax);
  PendingQuery query;
  if (args.accept("IDLE")) query.min_idle = args.next_integer();
  const Arguments range = args.take(3);
  query.count = to_integer(range[2]);
  query.low = to_start(range[0]);
  query.high = to_end(range[1]);
  if (!args.done()) query.consumer = args.next();
  return query;
}

void reply_pending_entries(Call& call, const StreamGroup& group, const PendingQuery& query) {
  const ReplyWriter::Placeholder placeholder = call.reply.defer();
  std::int64_t count = 0;
  const auto write = [&](const PendingEntry& pending) {
    if (count >= query.count || pending.id > query.high) return false;
    if (!is_idle_for(pending, query.min_idle, call.now())) return true;
    const StreamConsumer* owner = group.owner_of(pending);
    call.reply.array(4);
    reply_id(call.reply, pending.id);
    call.reply.bulk(owner ? owner->name() : "");
    call.reply.integer(owner ? age_of(pending.delivered, call.now()) : -1);
    call.reply.integer(pending.deliveries);
    ++count;
    return !call.reply.abandoned();
  };
  if (!query.consumer) {
    group.pending().visit_from(query.low, write);
  } else if (const StreamConsumer* consumer = group.find_consumer(*query.consumer)) {
    group.visit_pending_of(*consumer, query.low, write);
  }
  call.reply.finish_array(placeholder, static_cast<std::size_t>(count));
}

void xpending(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view name = call.args.next();
  const auto query = call.args.done() ? std::nullopt : std::optional(read_pending_query(call.args));
  const auto stream = call.read<Stream>(key);
  const StreamGroup* group = require_group(call, stream, name);
  if (!group) return;
  if (query) {
    reply_pending_entries(call, *group, *query);
  } else {
    reply_pending_summary(call.reply, *group);
  }
}

struct ClaimOptions {
  std::int64_t min_idle = 0;
  Time delivered;
  // Negative if not given.
  std::int64_t deliveries = -1;
  bool is_forced = false;
  bool ids_only = false;
  StreamId last_id;
};

// What XCLAIM and XAUTOCLAIM share. It replies with the array of what it claims.
class Claims {
 public:
  Claims(Call& call, Write<Stream>& stream, StreamGroup& group, std::string_view consumer,
         const ClaimOptions& options)
      : call_(call),
        key_(stream.key()),
        log_(stream->log()),
        group_(group),
        options_(options),
        claimant_(call, stream, group, consumer),
        placeholder_(call.reply.defer()) {}

  // Whether the entry was claimed, or dropped from the pending list because it has been deleted.
  bool consider(StreamId id) {
    const std::optional<StreamEntry> entry = log_.find(id);
    if (!entry) {
      if (!group_.acknowledge(id)) return false;
      dropped_.push_back(id);
      call_.changed();
      return true;
    }
    const PendingEntry* pending = group_.pending().find(id);
    if (pending ? !is_idle_for(*pending, options_.min_idle, call_.now()) : !options_.is_forced) return false;
    const std::int64_t before = pending ? pending->deliveries : 1;
    const std::int64_t counted = options_.ids_only ? before : one_more(before);
    claimant_.take(id, options_.delivered, options_.deliveries < 0 ? counted : options_.deliveries);
    std::optional<Time>& active = claimant_.consumer().active;
    if (!active || !claimant_.is_imported()) active = call_.now();
    call_.changed();
    if (options_.ids_only) {
      reply_id(call_.reply, id);
    } else {
      reply_entry(call_.reply, *entry);
    }
    ++count_;
    return true;
  }

  void finish() {
    call_.reply.finish_array(placeholder_, count_);
    claimant_.finish();
    propagate_ids(call_, {"XACK", key_, group_.name()}, dropped_);
    // A reader that waits with CLAIM may now have less time to wait.
    if (count_ > 0) call_.note_minor_change(key_);
  }
  const std::vector<StreamId>& dropped() const { return dropped_; }

 private:
  Call& call_;
  std::string_view key_;
  const store::StreamLog& log_;
  StreamGroup& group_;
  const ClaimOptions& options_;
  Claimant claimant_;
  ReplyWriter::Placeholder placeholder_;
  std::size_t count_ = 0;
  std::vector<StreamId> dropped_;
};

void read_claim_options(Call& call, ClaimOptions& options) {
  ArgumentReader& args = call.args;
  const auto number = [&](std::string_view name) {
    return args.next_integer("ERR Invalid " + std::string(name) + " option argument for XCLAIM");
  };
  const std::int64_t now = call.now().time_since_epoch().count();
  std::int64_t time = now;
  while (!args.done()) {
    if (args.accept("FORCE")) {
      options.is_forced = true;
    } else if (args.accept("JUSTID")) {
      options.ids_only = true;
    } else if (args.accept("IDLE", 1)) {
      time = now - std::max<std::int64_t>(number("IDLE"), 0);
    } else if (args.accept("TIME", 1)) {
      time = number("TIME");
    } else if (args.accept("RETRYCOUNT", 1)) {
      options.deliveries = number("RETRYCOUNT");
    } else if (args.accept("LASTID", 1)) {
      options.last_id = to_id(args.next());
    } else {
      fail("ERR Unrecognized XCLAIM option '" + std::string(excerpt(args.next())) + "'");
    }
  }
  options.delivered = Time(std::chrono::milliseconds(time < 0 || time > now ? now : time));
}

void xclaim(Call& call) {
  auto stream = open_for_consumer(call, call.args.next());
  StreamGroup* group = require_group(call, stream, call.args.next());
  if (!group) return;
  const std::string_view consumer = call.args.next();
  ClaimOptions options{.min_idle = call.args.next_integer("ERR Invalid min-idle-time argument for XCLAIM")};
  std::vector<StreamId> ids;
  for (; !call.args.done(); call.args.next()) {
    const std::optional<StreamId> id = parse_id(call.args.peek());
    if (!id) break;
    ids.push_back(*id);
  }
  read_claim_options(call, options);

  Claims claims(call, stream, *group, consumer, options);
  if (options.last_id > group->last_delivered) {
    group->last_delivered = options.last_id;
    call.changed();
  }
  for (const StreamId id : ids) claims.consider(id);
  claims.finish();
}

// The IDs that XAUTOCLAIM looks at, and the one that its next call is to start from.
std::pair<std::vector<StreamId>, StreamId> find_claimable(const store::StreamLog& log,
                                                          const StreamGroup& group, StreamId start,
                                                          std::int64_t count, std::int64_t min_idle,
                                                          Time now) {
  constexpr std::int64_t attempts_per_entry = 10;
  std::int64_t attempts = count * attempts_per_entry;
  std::vector<StreamId> ids;
  StreamId next;
  group.pending().visit_from(start, [&](const PendingEntry& pending) {
    if (attempts-- == 0 || std::ssize(ids) == count) {
      next = pending.id;
      return false;
    }
    if (is_idle_for(pending, min_idle, now) || !log.find(pending.id)) ids.push_back(pending.id);
    return true;
  });
  return {std::move(ids), next};
}

void xautoclaim(Call& call) {
  const Arguments names = call.args.take(3);
  ClaimOptions options{
      .min_idle = call.args.next_integer("ERR Invalid min-idle-time argument for XAUTOCLAIM"),
      .delivered = call.now()};
  const StreamId start = to_start(call.args.next());
  std::int64_t count = 100;
  while (!call.args.done()) {
    if (call.args.accept("COUNT", 1)) {
      count = call.args.next_integer(1, largest / 16, "ERR COUNT must be > 0");
    } else if (call.args.accept("JUSTID")) {
      options.ids_only = true;
    } else {
      fail(errors::syntax);
    }
  }
  auto stream = open_for_consumer(call, names[0]);
  StreamGroup* group = require_group(call, stream, names[1]);
  if (!group) return;

  const auto [ids, next] = find_claimable(stream->log(), *group, start, count, options.min_idle, call.now());
  call.reply.array(3);
  reply_id(call.reply, next);
  Claims claims(call, stream, *group, names[2], options);
  for (const StreamId id : ids) claims.consider(id);
  claims.finish();
  call.reply.array(claims.dropped().size());
  for (const StreamId id : claims.dropped()) reply_id(call.reply, id);
}

struct Release {
  enum class Mode : std::uint8_t { silent, fail, fatal };

  std::int64_t deliveries_after(std::int64_t before) const {
    if (deliveries) return *deliveries;
    if (mode == Mode::fatal) return largest;
    return mode == Mode::silent && before > 0 ? before - 1 : before;
  }

  Mode mode = Mode::fail;
  Arguments ids;
  std::optional<std::int64_t> deliveries;
  bool is_forced = false;
};

Release read_release(ArgumentReader& args) {
  Release release;
  if (args.accept("SILENT")) {
    release.mode = Release::Mode::silent;
  } else if (args.accept("FATAL")) {
    release.mode = Release::Mode::fatal;
  } else if (!args.accept("FAIL")) {
    fail("ERR mode must be SILENT, FAIL, or FATAL");
  }
  while (!args.done()) {
    if (args.accept("IDS", 1)) {
      const std::int64_t count = args.next_integer(1, largest, "ERR numids must be a positive integer");
      if (std::cmp_greater(count, args.remaining())) fail("ERR number of IDs doesn't match numids");
      release.ids = args.take(static_cast<std::size_t>(count));
    } else if (args.accept("RETRYCOUNT", 1)) {
      release.deliveries = args.next_integer();
      if (*release.deliveries < 0) fail("ERR Invalid RETRYCOUNT value, must be >= 0");
    } else if (args.accept("FORCE")) {
      release.is_forced = true;
    } else {
      fail("ERR Unrecognized XNACK option '" + std::string(excerpt(args.next())) + "'");
    }
  }
  if (release.ids.empty()) fail("ERR syntax error, expected IDS keyword");
  return release;
}

void xnack(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  StreamGroup* group = require_group(call, stream, call.args.next());
  if (!group) return;
  const Release release = read_release(call.args);
  std::int64_t released = 0;
  for (const StreamId id : to_ids(release.ids)) {
    const PendingEntry* pending = group->pending().find(id);
    if (!pending && !(release.is_forced && stream->log().find(id))) continue;
    stream->pending_range().include(id);
    group->release(id, release.deliveries_after(pending ? pending->deliveries : 0));
    ++released;
  }
  if (released > 0) {
    call.changed(released);
    call.note_minor_change(stream.key());
  }
  call.reply.integer(released);
}

}  // namespace
}  // namespace streams

void add_stream_pending_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(
      Group::stream, AclCategory::stream,
      {
          {.name = "xpending",
           .run = streams::xpending,
           .arity = -3,
           .flags = readonly,
           .keys = {first_key(ro_access)},
           .syntax = "key group [[IDLE min-idle-time] start end count [consumer]]",
           .summary = "Summarizes or lists the entries that a group has not acknowledged.",
           .tips = "nondeterministic_output"},
          {.name = "xclaim",
           .run = streams::xclaim,
           .arity = -6,
           .flags = write | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] "
                     "[RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]",
           .summary = "Claims the named pending entries for a consumer.",
           .tips = "nondeterministic_output"},
          {.name = "xautoclaim",
           .run = streams::xautoclaim,
           .arity = -6,
           .flags = write | fast,
           .keys = {first_key(rw_remove)},
           .syntax = "key group consumer min-idle-time start [COUNT count] [JUSTID]",
           .summary = "Finds idle pending entries and claims them for a consumer.",
           .tips = "nondeterministic_output"},
          {.name = "xnack",
           .run = streams::xnack,
           .arity = -7,
           .flags = write | fast,
           .keys = {first_key(rw_update)},
           .syntax = "key group <SILENT | FAIL | FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]",
           .summary = "Releases pending entries, so that any consumer can claim them at once."},
      });
}

}  // namespace aerie

#include <algorithm>
#include <chrono>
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

using std::chrono::milliseconds;

void xlen(Call& call) {
  const auto stream = call.read<Stream>(call.args.next());
  call.reply.integer(stream ? static_cast<std::int64_t>(stream->log().size()) : 0);
}

template <Direction direction>
void xrange(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments ends = call.args.take(2);
  const StreamId low = to_start(direction == Direction::forwards ? ends[0] : ends[1]);
  const StreamId high = to_end(direction == Direction::forwards ? ends[1] : ends[0]);
  std::optional<std::int64_t> count;
  while (call.args.accept("COUNT", 1)) count = call.args.next_integer();
  call.args.expect_end();
  const auto stream = call.read<Stream>(key);
  if (!stream) return call.reply.array(0);
  if (count && *count <= 0) return call.reply.null_array();
  reply_range(call.reply, stream->log(), low, high, static_cast<std::uint64_t>(count.value_or(0)), direction);
}

enum class Reader : std::uint8_t { alone, in_group };

struct ReadOptions {
  // For each stream; 0 is no limit.
  std::uint64_t count = 0;
  std::optional<milliseconds> timeout;
  std::optional<std::string_view> group;
  std::string_view consumer;
  bool needs_ack = true;
  std::optional<std::int64_t> min_idle;
  Arguments keys;
  Arguments ids;
};

bool accept_group_option(ArgumentReader& args, Reader reader, std::string_view name,
                         std::size_t followed_by) {
  if (!args.accept(name, followed_by)) return false;
  if (reader == Reader::alone) {
    fail("ERR The " + std::string(name) +
         " option is only supported by XREADGROUP. You called XREAD instead.");
  }
  return true;
}

ReadOptions read_options(Call& call, Reader reader) {
  ArgumentReader& args = call.args;
  ReadOptions options;
  while (!args.accept("STREAMS", 1)) {
    if (args.accept("BLOCK", 1)) {
      options.timeout = timeout_in_milliseconds(args.next(), call.now());
    } else if (args.accept("COUNT", 1)) {
      options.count = static_cast<std::uint64_t>(std::max<std::int64_t>(args.next_integer(), 0));
    } else if (accept_group_option(args, reader, "GROUP", 2)) {
      options.group = args.next();
      options.consumer = args.next();
    } else if (accept_group_option(args, reader, "CLAIM", 1)) {
      options.min_idle = args.next_integer("ERR min-idle-time is not an integer or out of range");
      if (*options.min_idle < 0) fail("ERR min-idle-time must be a positive integer");
    } else if (accept_group_option(args, reader, "NOACK", 0)) {
      options.needs_ack = false;
    } else {
      fail(errors::syntax);
    }
  }
  if (args.remaining() % 2 != 0) {
    fail("ERR Unbalanced '" + call.command.full_name + "' list of streams: for each stream key an " +
         (reader == Reader::alone ? "ID, '+', or '$'" : "ID or '>'") + " must be specified.");
  }
  if (reader == Reader::in_group && !options.group) fail("ERR Missing GROUP option for XREADGROUP");
  options.keys = args.take(args.remaining() / 2);
  options.ids = args.rest();
  return options;
}

// The reply of XREAD and XREADGROUP: each key that has something, with its entries.
class StreamsReply {
 public:
  explicit StreamsReply(ReplyWriter& reply) : reply_(reply), placeholder_(reply.defer()) {}

  // An array of entries must follow.
  void start(std::string_view key) {
    if (!reply_.resp3()) reply_.array(2);
    reply_.bulk(key);
    ++count_;
  }
  // False, with nothing replied, if no key had anything.
  bool finish() {
    if (count_ > 0) {
      if (reply_.resp3()) {
        reply_.finish_map(placeholder_, count_);
      } else {
        reply_.finish_array(placeholder_, count_);
      }
    }
    return count_ > 0;
  }

 private:
  ReplyWriter& reply_;
  ReplyWriter::Placeholder placeholder_;
  std::size_t count_ = 0;
};

bool has_entries_after(const store::StreamLog& log, StreamId id) {
  return id < log.last_id && log.first_from(*id.next());
}

// The ID after which XREAD reads.
StreamId read_position(const Read<Stream>& stream, std::string_view word) {
  if (word == ">") {
    fail(
        "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> "
        "option.");
  }
  if (word != "$" && word != "+") return to_id(word);
  if (!stream) return {};
  const store::StreamLog& log = stream->log();
  return word == "$" || log.empty() ? log.last_id : log.last()->id().previous().value_or(StreamId{});
}

// "$" keeps the meaning that it has now, while "+" will be the last entry at the time of waking.
void block_at(Call& call, const ReadOptions& options, const std::vector<StreamId>& positions) {
  const std::vector<StreamIdText> texts(positions.begin(), positions.end());
  std::vector<std::string_view> words(call.args.all().begin(), call.args.all().end() - std::ssize(texts));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    words.push_back(options.ids[i] == "+" ? options.ids[i] : texts[i].view());
  }
  call.block({.keys = options.keys, .type = Stream::type, .timeout = *options.timeout, .retry_with = words});
}

void xread(Call& call) {
  const ReadOptions options = read_options(call, Reader::alone);
  std::vector<StreamId> positions;
  positions.reserve(options.keys.size());
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    positions.push_back(read_position(call.read<Stream>(options.keys[i]), options.ids[i]));
  }
  StreamsReply streams(call.reply);
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    const auto stream = call.read<Stream>(options.keys[i], Use::peek);
    if (!stream || !has_entries_after(stream->log(), positions[i])) continue;
    streams.start(options.keys[i]);
    reply_range(call.reply, stream->log(), *positions[i].next(), StreamId::max(), options.count);
  }
  if (streams.finish()) return;
  if (options.timeout && call.can_block()) {
    block_at(call, options, positions);
  } else {
    call.reply.null_array();
  }
}

// One consumer's read of one stream.
class GroupRead {
 public:
  GroupRead(Call& call, const ReadOptions& options, Write<Stream>& stream)
      : call_(call),
        options_(options),
        key_(stream.key()),
        log_(stream->log()),
        group_(*stream->find_group(*options.group)),
        claimant_(call, stream, group_, options.consumer) {}

  // The consumer's own pending entries.
  void read_history(StreamId after, StreamsReply& streams) {
    std::vector<store::PendingEntry> own;
    group_.visit_pending_of(claimant_.consumer(), *after.next(), [&](const store::PendingEntry& pending) {
      own.push_back(pending);
      return own.size() != options_.count;
    });
    streams.start(key_);
    call_.reply.array(own.size());
    for (const store::PendingEntry& pending : own) {
      call_.reply.array(2);
      reply_id(call_.reply, pending.id);
      if (const std::optional<StreamEntry> entry = log_.find(pending.id)) {
        reply_fields(call_.reply, *entry);
        claimant_.take(pending.id, call_.now(), one_more(pending.deliveries));
      } else {
        call_.reply.null_array();
      }
    }
    claimant_.finish();
  }

  // What CLAIM can take, then entries that the group has not been given.
  void read_new(StreamsReply& streams) {
    const std::vector<store::PendingEntry> idle = find_idle();
    const bool has_new = has_entries_after(log_, group_.last_delivered);
    if (idle.empty() && !has_new) return;
    streams.start(key_);
    const ReplyWriter::Placeholder placeholder = call_.reply.defer();
    for (const store::PendingEntry& pending : idle) {
      reply(*log_.find(pending.id), age_of(pending.delivered, call_.now()), pending.deliveries);
      claimant_.take(pending.id, call_.now(), one_more(pending.deliveries));
    }
    std::size_t count = idle.size();
    if (has_new && (options_.count == 0 || count < options_.count)) {
      log_.visit(*group_.last_delivered.next(), StreamId::max(), [&](const StreamEntry& entry) {
        if (options_.needs_ack) claimant_.take(entry.id(), call_.now(), 1);
        group_.advance(entry.id(), log_);
        reply(entry, 0, 0);
        return ++count != options_.count;
      });
    }
    call_.reply.finish_array(placeholder, count);
    call_.changed();
    if (options_.needs_ack || !idle.empty()) claimant_.consumer().active = call_.now();
    claimant_.finish();
  }

  // After read_new(): how long until CLAIM could take another entry.
  std::optional<milliseconds> next_claim() const { return next_claim_; }

 private:
  std::vector<store::PendingEntry> find_idle() {
    std::vector<store::PendingEntry> idle;
    if (!options_.min_idle) return idle;
    group_.visit_by_idleness([&](const store::PendingEntry& pending) {
      if (!is_idle_for(pending, *options_.min_idle, call_.now())) {
        next_claim_ = milliseconds(*options_.min_idle - age_of(pending.delivered, call_.now()));
        return false;
      }
      if (!log_.find(pending.id)) return true;
      idle.push_back(pending);
      return idle.size() != options_.count;
    });
    return idle;
  }

  void reply(const StreamEntry& entry, std::int64_t idle, std::int64_t deliveries) const {
    if (!options_.min_idle) return reply_entry(call_.reply, entry);
    call_.reply.array(4);
    reply_id(call_.reply, entry.id());
    reply_fields(call_.reply, entry);
    call_.reply.integer(idle);
    call_.reply.integer(deliveries);
  }

  Call& call_;
  const ReadOptions& options_;
  std::string_view key_;
  const store::StreamLog& log_;
  StreamGroup& group_;
  Claimant claimant_;
  std::optional<milliseconds> next_claim_;
};

// As in Redis, the highest ID stands for ">".
StreamId group_position(std::string_view word) {
  if (word == "$" || word == "+") {
    const std::string id = "The " + std::string(word) + " ID";
    fail("ERR " + id +
         " is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "
         "specifying a proper ID, or use the > ID to get new messages. " +
         id + " would just return an empty result set.");
  }
  return word == ">" ? StreamId::max() : to_id(word);
}

void xreadgroup(Call& call) {
  const ReadOptions options = read_options(call, Reader::in_group);
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    const auto stream = call.read<Stream>(options.keys[i], Use::inspect);
    if (!stream || !stream->find_group(*options.group)) {
      return call.fail_on_return(no_key_or_group_error(options.keys[i], *options.group) +
                                 " in XREADGROUP with GROUP option");
    }
    group_position(options.ids[i]);
  }
  StreamsReply streams(call.reply);
  std::optional<milliseconds> next_claim;
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    auto stream = call.write<Stream>(options.keys[i]);
    GroupRead read(call, options, stream);
    const StreamId after = group_position(options.ids[i]);
    if (after == StreamId::max()) {
      read.read_new(streams);
    } else {
      read.read_history(after, streams);
    }
    if (const auto next = read.next_claim()) next_claim = std::min(*next, next_claim.value_or(*next));
  }
  if (streams.finish()) return;
  if (!options.timeout || !call.can_block()) return call.reply.null_array();
  call.block({.keys = options.keys,
              .type = Stream::type,
              .wakes_on_removal = true,
              .wakes_on_minor_changes = options.min_idle.has_value(),
              .timeout = *options.timeout});
  if (next_claim) call.retry_after(*next_claim);
}

KeySpec keys_after_streams(int search_from) {
  return {.use = KeyUse::ro_access, .index = search_from, .keyword = "STREAMS", .last = -1, .limit = 2};
}

// A group or a consumer can be named STREAMS, so the options are passed over one by one.
std::vector<KeyPosition> find_stream_keys(Arguments words) {
  ArgumentReader args(words, 1);
  while (!args.accept("STREAMS", 1)) {
    if (args.accept("GROUP", 2)) {
      args.take(2);
    } else if (args.accept("BLOCK", 1) || args.accept("COUNT", 1) || args.accept("CLAIM", 1)) {
      args.next();
    } else if (!args.accept("NOACK")) {
      return {};
    }
  }
  std::vector<KeyPosition> keys;
  if (args.remaining() % 2 != 0) return keys;
  for (std::size_t i = 0; i < args.remaining() / 2; ++i)
    keys.push_back({args.position() + i, KeyUse::ro_access});
  return keys;
}

}  // namespace
}  // namespace streams

void add_stream_reading_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  using streams::Direction;
  table.add(Group::stream, AclCategory::stream,
            {
                {.name = "xlen",
                 .run = streams::xlen,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro)},
                 .syntax = "key",
                 .summary = "Counts a stream's entries."},
                {.name = "xrange",
                 .run = streams::xrange<Direction::forwards>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start end [COUNT count]",
                 .summary = "Returns the entries between two IDs, oldest first."},
                {.name = "xrevrange",
                 .run = streams::xrange<Direction::backwards>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key end start [COUNT count]",
                 .summary = "Returns the entries between two IDs, newest first."},
                {.name = "xread",
                 .run = streams::xread,
                 .arity = -4,
                 .flags = readonly | blocking,
                 .keys = {streams::keys_after_streams(1)},
                 .syntax = "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
                 .summary = "Returns each stream's entries after an ID, and can wait for some.",
                 .find_keys = streams::find_stream_keys},
                {.name = "xreadgroup",
                 .run = streams::xreadgroup,
                 .arity = -7,
                 .flags = write | blocking,
                 .keys = {streams::keys_after_streams(4)},
                 .syntax = "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] "
                           "[NOACK] STREAMS key [key ...] id [id ...]",
                 .summary = "Reads new or pending entries as a consumer of a group, and can block.",
                 .find_keys = streams::find_stream_keys},
            });
}

}  // namespace aerie

#include "server/messaging/pubsub.h"

#include <array>
#include <optional>

#include "base/glob.h"
#include "server/cluster/cluster.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"

namespace aerie {
namespace {

using Kind = PubSub::Kind;

void confirm(Call& call, Kind kind, std::optional<std::string_view> name) {
  const Session& session = call.session;
  const auto write = [&](ReplyWriter& writer) {
    writer.push(3);
    writer.bulk(call.command.name);
    writer.bulk_or_null(name);
    writer.integer(kind == Kind::shard_channel
                       ? session.subscriptions->shard_channels
                       : session.subscriptions->channels + session.subscriptions->patterns);
  };
  // It stands in a reply's place, also inside EXEC's, but CLIENT REPLY does not silence it.
  if (session.replies == Session::Replies::on) {
    write(call.reply);
  } else {
    call.session.push(write);
  }
}

template <Kind kind>
void subscribe(Call& call, PubSub& pubsub) {
  if (kind == Kind::shard_channel && !call.can_block())
    fail("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
  for (const std::string_view name : call.args.rest()) {
    pubsub.subscribe(call.session, kind, name);
    confirm(call, kind, name);
  }
}

template <Kind kind>
void unsubscribe(Call& call, PubSub& pubsub) {
  const auto leave = [&](const auto& names) {
    if (names.empty()) confirm(call, kind, std::nullopt);
    for (const std::string_view name : names) {
      pubsub.unsubscribe(call.session, kind, name);
      confirm(call, kind, name);
    }
  };
  if (call.args.done()) {
    leave(pubsub.subscriptions_of(call.session, kind));
  } else {
    leave(call.args.rest());
  }
}

Handler publisher(Kind kind, PubSub& pubsub, cluster::Cluster* cluster) {
  return [kind, &pubsub, cluster](Call& call) {
    const std::string_view channel = call.args.next();
    const std::string_view message = call.args.next();
    const std::size_t deliveries =
        kind == Kind::channel ? pubsub.publish(channel, message) : pubsub.publish_to_shard(channel, message);
    call.reply.integer(static_cast<std::int64_t>(deliveries));
    if (cluster) {
      cluster->publish(kind, channel, message);
    } else {
      call.propagate_to_replicas();
    }
  };
}

template <Kind kind>
void list_channels(Call& call, PubSub& pubsub) {
  if (call.args.remaining() > 1) fail_subcommand(call);
  const ReplyWriter::Placeholder start = call.reply.defer();
  std::size_t count = 0;
  for (const auto& [name, subscribers] : pubsub.topics(kind)) {
    if (!call.args.done() && !glob_match(call.args.peek(), name)) continue;
    call.reply.bulk(name);
    ++count;
  }
  call.reply.finish_array(start, count);
}

template <Kind kind>
void count_subscribers(Call& call, PubSub& pubsub) {
  call.reply.array(2 * call.args.remaining());
  for (const std::string_view name : call.args.rest()) {
    const auto topic = pubsub.topics(kind).find(name);
    call.reply.bulk(name);
    call.reply.integer(topic == pubsub.topics(kind).end() ? 0 : std::ssize(topic->second));
  }
}

void count_patterns(Call& call, PubSub& pubsub) {
  call.reply.integer(std::ssize(pubsub.topics(Kind::pattern)));
}

}  // namespace

void add_pubsub_commands(CommandTable& table, PubSub& hub, cluster::Cluster* cluster) {
  using enum CommandFlag;
  using enum PubSub::Kind;
  constexpr CommandFlag any_time = pubsub | loading | stale;
  constexpr CommandFlag leaving = any_time | noscript;
  constexpr CommandFlag joining = leaving | denyoom;
  constexpr CommandFlag sending = any_time | fast | may_replicate;
  const KeySpec channels = keys_from(1, KeyUse::not_key);
  table.add(Group::pubsub, AclCategory::none,
            {
                {.name = "subscribe",
                 .run = with(hub, subscribe<channel>),
                 .arity = -2,
                 .flags = joining,
                 .syntax = "channel [channel ...]",
                 .summary = "Subscribes to channels."},
                {.name = "psubscribe",
                 .run = with(hub, subscribe<pattern>),
                 .arity = -2,
                 .flags = joining,
                 .syntax = "pattern [pattern ...]",
                 .summary = "Subscribes to the channels that match patterns."},
                {.name = "ssubscribe",
                 .run = with(hub, subscribe<shard_channel>),
                 .arity = -2,
                 .flags = joining,
                 .keys = {channels},
                 .syntax = "shardchannel [shardchannel ...]",
                 .summary = "Subscribes to shard channels."},
                {.name = "unsubscribe",
                 .run = with(hub, unsubscribe<channel>),
                 .arity = -1,
                 .flags = leaving,
                 .syntax = "[channel [channel ...]]",
                 .summary = "Unsubscribes from some channels, or all."},
                {.name = "punsubscribe",
                 .run = with(hub, unsubscribe<pattern>),
                 .arity = -1,
                 .flags = leaving,
                 .syntax = "[pattern [pattern ...]]",
                 .summary = "Unsubscribes from some patterns, or all."},
                {.name = "sunsubscribe",
                 .run = with(hub, unsubscribe<shard_channel>),
                 .arity = -1,
                 .flags = leaving,
                 .keys = {channels},
                 .syntax = "[shardchannel [shardchannel ...]]",
                 .summary = "Unsubscribes from some shard channels, or all."},
                {.name = "publish",
                 .run = publisher(channel, hub, cluster),
                 .arity = 3,
                 .flags = sending,
                 .syntax = "channel message",
                 .summary = "Sends a message to a channel's subscribers."},
                {.name = "spublish",
                 .run = publisher(shard_channel, hub, cluster),
                 .arity = 3,
                 .flags = sending,
                 .keys = {first_key(KeyUse::not_key)},
                 .syntax = "shardchannel message",
                 .summary = "Sends a message to a shard channel's subscribers."},
                {.name = "pubsub",
                 .arity = -2,
                 .summary = "Reports on subscriptions.",
                 .subcommands =
                     {
                         {.name = "channels",
                          .run = with(hub, list_channels<channel>),
                          .arity = -2,
                          .flags = any_time,
                          .syntax = "[pattern]",
                          .summary = "Lists the channels that have subscribers."},
                         {.name = "shardchannels",
                          .run = with(hub, list_channels<shard_channel>),
                          .arity = -2,
                          .flags = any_time,
                          .syntax = "[pattern]",
                          .summary = "Lists the shard channels that have subscribers."},
                         {.name = "numsub",
                          .run = with(hub, count_subscribers<channel>),
                          .arity = -2,
                          .flags = any_time,
                          .syntax = "[channel [channel ...]]",
                          .summary = "Counts the subscribers of channels."},
                         {.name = "shardnumsub",
                          .run = with(hub, count_subscribers<shard_channel>),
                          .arity = -2,
                          .flags = any_time,
                          .syntax = "[shardchannel [shardchannel ...]]",
                          .summary = "Counts the subscribers of shard channels."},
                         {.name = "numpat",
                          .run = with(hub, count_patterns),
                          .arity = 2,
                          .flags = any_time,
                          .summary = "Counts the patterns that have subscribers."},
                         help_row(),
                     }},
            });
}

}  // namespace aerie

#include <algorithm>
#include <optional>
#include <string>

#include "server/commands/common/handler.h"
#include "server/commands/common/help.h"
#include "server/commands/stream/common.h"
#include "server/commands/stream/family.h"
#include "store/types/stream/events.h"

namespace aerie {
namespace streams {
namespace {

struct PositionOptions {
  bool may_create = false;
  std::optional<std::int64_t> entries_read;

  // No group can have read more than was added.
  std::optional<std::int64_t> entries_read_of(const store::StreamLog& log) const {
    if (!entries_read) return std::nullopt;
    return static_cast<std::int64_t>(std::min(static_cast<std::uint64_t>(*entries_read), log.entries_added));
  }
};

PositionOptions read_position_options(Call& call, bool knows_mkstream) {
  PositionOptions options;
  while (!call.args.done()) {
    if (knows_mkstream && call.args.accept("MKSTREAM")) {
      options.may_create = true;
    } else if (call.args.accept("ENTRIESREAD", 1)) {
      const std::int64_t count = call.args.next_integer();
      if (count < -1) fail("ERR value for ENTRIESREAD must be positive or -1");
      options.entries_read = count < 0 ? std::nullopt : std::optional(count);
    } else {
      fail_subcommand(call);
    }
  }
  return options;
}

constexpr std::string_view no_stream_error =
    "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the "
    "MKSTREAM option to create an empty stream automatically.";

// If there is none, the command has failed, and the handler returns.
StreamGroup* existing_group(Call& call, Write<Stream>& stream, std::string_view name) {
  StreamGroup* group = stream ? stream->find_group(name) : nullptr;
  if (!group) call.fail_on_return(stream ? no_group_error(stream.key(), name) : no_stream_error);
  return group;
}

void create(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view name = call.args.next();
  const std::string_view position = call.args.next();
  const PositionOptions options = read_position_options(call, true);
  auto stream = call.write<Stream>(key);
  if (!stream && !options.may_create) return call.fail_on_return(no_stream_error);
  if (call.args.all().size() > 8) fail_subcommand(call);
  const std::optional<StreamId> id = position == "$" ? std::nullopt : std::optional(to_id(position));
  if (stream && stream->find_group(name))
    return call.fail_on_return("BUSYGROUP Consumer Group name already exists");

  const bool is_new = !stream;
  Stream view = create_stream(call, stream);
  view.add_group(name, id.value_or(view.log().last_id), options.entries_read_of(view.log()));
  // WATCH does not count a new group, but it does a new key.
  if (is_new) stream.changed(events::unannounced, 0);
  stream.changed(events::xgroup_create);
  call.reply.ok();
}

void setid(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view name = call.args.next();
  const std::string_view position = call.args.next();
  const PositionOptions options = read_position_options(call, false);
  auto stream = call.write<Stream>(key);
  StreamGroup* group = existing_group(call, stream, name);
  if (!group) return;
  if (call.args.all().size() > 7) fail_subcommand(call);
  group->last_delivered = position == "$" ? stream->log().last_id : to_bound(position);
  group->entries_read = options.entries_read_of(stream->log());
  stream.changed(events::xgroup_setid);
  call.reply.ok();
}

void destroy(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  if (!stream) return call.fail_on_return(no_stream_error);
  const bool existed = stream->remove_group(call.args.next());
  if (existed) stream.changed(events::xgroup_destroy);
  call.reply.integer(existed);
}

void createconsumer(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  StreamGroup* group = existing_group(call, stream, call.args.next());
  if (!group) return;
  const std::string_view name = call.args.next();
  const bool is_new = group->find_consumer(name) == nullptr;
  if (is_new) {
    group->add_consumer(name, call.now());
    stream.changed(events::xgroup_createconsumer);
  }
  call.reply.integer(is_new);
}

void delconsumer(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  StreamGroup* group = existing_group(call, stream, call.args.next());
  if (!group) return;
  const StreamConsumer* consumer = group->find_consumer(call.args.next());
  if (!consumer) return call.reply.integer(0);
  call.reply.integer(static_cast<std::int64_t>(consumer->pending_count()));
  group->remove_consumer(*consumer);
  stream.changed(events::xgroup_delconsumer);
}

}  // namespace
}  // namespace streams

void add_stream_group_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::stream, AclCategory::stream,
            {
                {.name = "xgroup",
                 .arity = -2,
                 .summary = "Manages consumer groups.",
                 .subcommands =
                     {
                         {.name = "create",
                          .run = streams::create,
                          .arity = -5,
                          .flags = write | denyoom,
                          .keys = {key_at(2, rw_insert)},
                          .syntax = "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]",
                          .summary = "Creates a consumer group that starts after an ID."},
                         {.name = "setid",
                          .run = streams::setid,
                          .arity = -5,
                          .flags = write,
                          .keys = {key_at(2, rw_update)},
                          .syntax = "key group <id | $> [ENTRIESREAD entries-read]",
                          .summary = "Sets a group's last delivered ID."},
                         {.name = "destroy",
                          .run = streams::destroy,
                          .arity = 4,
                          .flags = write,
                          .keys = {key_at(2, rw_remove)},
                          .syntax = "key group",
                          .summary = "Removes a group, with its consumers and its pending list."},
                         {.name = "createconsumer",
                          .run = streams::createconsumer,
                          .arity = 5,
                          .flags = write | denyoom,
                          .keys = {key_at(2, rw_insert)},
                          .syntax = "key group consumer",
                          .summary = "Adds a consumer to a group."},
                         {.name = "delconsumer",
                          .run = streams::delconsumer,
                          .arity = 5,
                          .flags = write,
                          .keys = {key_at(2, rw_remove)},
                          .syntax = "key group consumer",
                          .summary = "Removes a consumer, and its entries from the pending list."},
                         help_row(),
                     }},
            });
}

}  // namespace aerie

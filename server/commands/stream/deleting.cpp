#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/stream/common.h"
#include "server/commands/stream/family.h"
#include "store/types/stream/events.h"

namespace aerie {
namespace streams {
namespace {

void xack(Call& call) {
  auto stream = open_for_consumer(call, call.args.next());
  StreamGroup* group = stream ? stream->find_group(call.args.next()) : nullptr;
  std::int64_t acknowledged = 0;
  if (group) {
    for (const StreamId id : to_ids(call.args.rest())) acknowledged += group->acknowledge(id);
  }
  if (acknowledged > 0) call.changed(acknowledged);
  call.reply.integer(acknowledged);
}

void xdel(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  std::int64_t deleted = 0;
  if (stream) {
    for (const StreamId id : to_ids(call.args.rest())) deleted += stream->log().erase(id);
  }
  if (deleted > 0) stream.changed(events::xdel, deleted);
  call.reply.integer(deleted);
}

// XDELEX and XACKDEL, which are propagated as XACK and XDEL.
class Deletion {
 public:
  Deletion(Call& call, Write<Stream>& stream) : call_(call), stream_(stream) {
    ArgumentReader& args = call.args;
    while (!args.done()) {
      if (accept_references(args, references_)) continue;
      if (!args.accept("IDS", 1)) fail(errors::syntax);
      const std::int64_t count = args.next_integer(1, std::numeric_limits<std::int64_t>::max(),
                                                   "ERR Number of IDs must be a positive integer");
      if (std::cmp_greater(count, args.remaining()))
        fail("ERR The `numids` parameter must match the number of arguments");
      words_ = args.take(static_cast<std::size_t>(count));
    }
    if (words_.empty()) fail("ERR IDS option is required");
  }

  void find_nothing() const {
    call_.reply.array(words_.size());
    for (std::size_t i = 0; i < words_.size(); ++i) reply(Outcome::not_found);
  }

  // With a group, only what is pending in it is deleted, after it is acknowledged.
  void run(StreamGroup* group) {
    const std::vector<StreamId> ids = to_ids(words_);
    call_.reply.array(ids.size());
    std::vector<StreamId> concerned;
    for (const StreamId id : ids) {
      if (group && !group->acknowledge(id)) {
        reply(Outcome::not_found);
        continue;
      }
      concerned.push_back(id);
      const Outcome outcome = remove(id);
      reply(group && outcome == Outcome::not_found ? Outcome::deleted : outcome);
    }
    if (group && !concerned.empty()) {
      call_.changed(std::ssize(concerned));
      propagate_ids(call_, {"XACK", stream_.key(), group->name()}, concerned);
    }
    if (references_ == References::remove && acknowledge_everywhere(call_, stream_, concerned))
      call_.changed();
    if (!deleted_.empty()) stream_.changed(events::xdel, std::ssize(deleted_));
    propagate_ids(call_, {"XDEL", stream_.key()}, deleted_);
  }

 private:
  enum class Outcome : std::int8_t { not_found = -1, deleted = 1, still_awaited = 2 };

  void reply(Outcome outcome) const { call_.reply.integer(static_cast<std::int64_t>(outcome)); }
  Outcome remove(StreamId id) {
    if (references_ == References::respect && stream_->is_awaited(id)) return Outcome::still_awaited;
    if (!stream_->log().erase(id)) return Outcome::not_found;
    deleted_.push_back(id);
    return Outcome::deleted;
  }

  Call& call_;
  Write<Stream>& stream_;
  std::optional<References> references_;
  Arguments words_;
  std::vector<StreamId> deleted_;
};

void xdelex(Call& call) {
  auto stream = call.write<Stream>(call.args.next());
  Deletion deletion(call, stream);
  if (stream) {
    deletion.run(nullptr);
  } else {
    deletion.find_nothing();
  }
}

void xackdel(Call& call) {
  auto stream = open_for_consumer(call, call.args.next());
  const std::string_view name = call.args.next();
  Deletion deletion(call, stream);
  StreamGroup* group = stream ? stream->find_group(name) : nullptr;
  if (group) {
    deletion.run(group);
  } else {
    deletion.find_nothing();
  }
}

}  // namespace
}  // namespace streams

void add_stream_deleting_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::stream, AclCategory::stream,
            {
                {.name = "xack",
                 .run = streams::xack,
                 .arity = -4,
                 .flags = write | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key group id [id ...]",
                 .summary = "Acknowledges entries, which leave the group's pending list."},
                {.name = "xdel",
                 .run = streams::xdel,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key id [id ...]",
                 .summary = "Removes entries from a stream."},
                {.name = "xdelex",
                 .run = streams::xdelex,
                 .arity = -5,
                 .flags = write | fast,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key [KEEPREF | DELREF | ACKED] IDS numids id [id ...]",
                 .summary = "Removes entries from a stream, with options for those that are pending."},
                {.name = "xackdel",
                 .run = streams::xackdel,
                 .arity = -6,
                 .flags = write | fast,
                 .keys = {first_key(rw_update | remove)},
                 .syntax = "key group [KEEPREF | DELREF | ACKED] IDS numids id [id ...]",
                 .summary = "Acknowledges entries and removes them from the stream."},
            });
}

}  // namespace aerie

// The list commands that push, pop and move items, and their blocking forms.
#include <algorithm>
#include <chrono>
#include <cstdint>

#include "server/commands/common/handler.h"
#include "server/commands/common/multi_pop.h"
#include "server/commands/list/common.h"
#include "server/commands/list/family.h"
#include "store/types/list/events.h"

namespace aerie {
namespace {

using store::End;
using store::List;
using Timeout = std::chrono::milliseconds;

constexpr Event push_event(End side) { return side == End::front ? events::lpush : events::rpush; }
constexpr Event pop_event(End side) { return side == End::front ? events::lpop : events::rpop; }
constexpr std::string_view pop_command(End side) { return side == End::front ? "LPOP" : "RPOP"; }

End read_end(ArgumentReader& args) {
  if (args.accept("LEFT")) return End::front;
  if (!args.accept("RIGHT")) args.reject_next();
  return End::back;
}

void push_rest(Call& call, Write<List>& key, End side) {
  const Arguments items = call.args.rest();
  List list = key.create();
  for (const std::string_view item : items) list.push(side, item);
  key.changed(push_event(side), std::ssize(items));
  call.reply.integer(static_cast<std::int64_t>(list.size()));
}

template <End side>
void push(Call& call) {
  auto list = call.write<List>(call.args.next());
  if (!call.has_failed()) push_rest(call, list, side);
}

template <End side>
void pushx(Call& call) {
  auto list = call.write<List>(call.args.next());
  if (list) {
    push_rest(call, list, side);
  } else {
    call.reply.integer(0);
  }
}

void pop_one(Call& call, Write<List>& list, End side) {
  store::TextBuffer buffer;
  call.reply.bulk(list->at(side, 0, buffer));
  list->drop(side, 1);
  list.changed(pop_event(side));
}

// Replies with an array, and gives its length.
std::int64_t pop_many(Call& call, Write<List>& list, End side, std::int64_t maximum) {
  const std::int64_t count = std::min(maximum, static_cast<std::int64_t>(list->size()));
  reply_items(call.reply, *list, side, 0, static_cast<std::size_t>(count));
  list->drop(side, static_cast<std::size_t>(count));
  if (count > 0) list.changed(pop_event(side), count);
  return count;
}

template <End side>
void pop(Call& call) {
  const std::string_view key = call.args.next();
  if (call.args.done()) {
    auto list = call.write<List>(key);
    return list ? pop_one(call, list, side) : call.reply.null();
  }
  if (call.args.remaining() > 1) return call.reject_arity();
  const std::int64_t count = call.args.next_count();
  auto list = call.write<List>(key);
  if (!list) return call.reply.null_array();
  pop_many(call, list, side, count);
}

// Replies with the name of the first key that exists and what take(list) replies. False if there is none.
template <class Take>
bool pop_from_first(Call& call, Arguments keys, Take take) {
  for (const std::string_view key : keys) {
    auto list = call.write<List>(key);
    if (!list) continue;
    call.reply.array(2);
    call.reply.bulk(key);
    take(list);
    return true;
  }
  return false;
}

void wait_for_items(Call& call, Arguments keys, Timeout timeout) {
  if (call.can_block()) {
    call.block({.keys = keys, .type = store::Type::list, .timeout = timeout});
  } else {
    call.reply.null_array();
  }
}

template <End side>
void blocking_pop(Call& call) {
  const Arguments keys = call.args.take(call.args.remaining() - 1);
  const Timeout timeout = timeout_in_seconds(call.args.next(), call.now());
  const bool has_popped = pop_from_first(call, keys, [&](Write<List>& list) {
    pop_one(call, list, side);
    call.propagate({pop_command(side), list.key()});
  });
  if (!has_popped) wait_for_items(call, keys, timeout);
}

bool try_multi_pop(Call& call, const MultiPop<End>& request) {
  return pop_from_first(call, request.keys, [&](Write<List>& list) {
    const std::int64_t count = pop_many(call, list, request.side, request.count);
    call.propagate({pop_command(request.side), list.key(), count});
  });
}

void lmpop(Call& call) {
  if (!try_multi_pop(call, MultiPop(call.args, read_end))) call.reply.null_array();
}

void blmpop(Call& call) {
  const std::string_view seconds = call.args.next();
  const MultiPop request(call.args, read_end);
  const Timeout timeout = timeout_in_seconds(seconds, call.now());
  if (!try_multi_pop(call, request)) wait_for_items(call, request.keys, timeout);
}

struct Move {
  // The source and the destination.
  Arguments keys;
  End from = End::back;
  End to = End::front;
};

Move read_move(ArgumentReader& args) {
  return {.keys = args.take(2), .from = read_end(args), .to = read_end(args)};
}

// False, with no reply, if there is no source.
bool try_move(Call& call, const Move& move) {
  auto source = call.write<List>(move.keys[0]);
  if (!source) return false;
  auto destination = call.write<List>(move.keys[1]);
  store::TextBuffer buffer;
  const std::string_view item = source->at(move.from, 0, buffer);
  call.reply.bulk(item);
  if (move.keys[0] != move.keys[1]) {
    destination.create().push(move.to, item);
    source->drop(move.from, 1);
  } else if (move.from != move.to) {
    source->rotate(move.from);
  }
  destination.changed(push_event(move.to), 0);
  source.changed(pop_event(move.from));
  return true;
}

// Once the item has moved, it is propagated as `plain_command`, which takes no timeout.
void move_or_wait(Call& call, const Move& move, std::string_view plain_command) {
  const Timeout timeout = timeout_in_seconds(call.args.next(), call.now());
  const Arguments words = call.args.all();
  if (try_move(call, move)) return call.propagate({plain_command}, words.subspan(1, words.size() - 2));
  if (call.can_block()) {
    wait_for_items(call, move.keys.first(1), timeout);
  } else {
    call.reply.null();
  }
}

void lmove(Call& call) {
  if (!try_move(call, read_move(call.args))) call.reply.null();
}

void rpoplpush(Call& call) {
  if (!try_move(call, {.keys = call.args.take(2)})) call.reply.null();
}

void blmove(Call& call) { move_or_wait(call, read_move(call.args), "LMOVE"); }
void brpoplpush(Call& call) { move_or_wait(call, {.keys = call.args.take(2)}, "RPOPLPUSH"); }

}  // namespace

void add_list_end_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  using enum End;
  table.add(Group::list, AclCategory::list,
            {
                {.name = "lpush",
                 .run = push<front>,
                 .arity = -3,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key element [element ...]",
                 .summary = "Pushes items onto the head of a list.",
                 .prefetch = prefetch_packed},
                {.name = "rpush",
                 .run = push<back>,
                 .arity = -3,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key element [element ...]",
                 .summary = "Pushes items onto the tail of a list.",
                 .prefetch = prefetch_packed},
                {.name = "lpushx",
                 .run = pushx<front>,
                 .arity = -3,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key element [element ...]",
                 .summary = "Pushes items onto the head of a list, only if it exists.",
                 .prefetch = prefetch_packed},
                {.name = "rpushx",
                 .run = pushx<back>,
                 .arity = -3,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key element [element ...]",
                 .summary = "Pushes items onto the tail of a list, only if it exists.",
                 .prefetch = prefetch_packed},
                {.name = "lpop",
                 .run = pop<front>,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove)},
                 .syntax = "key [count]",
                 .summary = "Pops items from the head of a list.",
                 .prefetch = prefetch_packed},
                {.name = "rpop",
                 .run = pop<back>,
                 .arity = -2,
                 .flags = write | fast,
                 .keys = {first_key(rw_access_remove)},
                 .syntax = "key [count]",
                 .summary = "Pops items from the tail of a list.",
                 .prefetch = prefetch_packed},
                {.name = "lmpop",
                 .run = lmpop,
                 .arity = -4,
                 .flags = write,
                 .keys = {counted_keys(1, rw_access_remove)},
                 .syntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
                 .summary = "Pops items from the first of the lists that has any."},
                {.name = "lmove",
                 .run = lmove,
                 .arity = 5,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_access_remove), key_at(2, rw_insert)},
                 .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>",
                 .summary = "Moves an item from an end of one list to an end of another."},
                {.name = "rpoplpush",
                 .run = rpoplpush,
                 .arity = 3,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_access_remove), key_at(2, rw_insert)},
                 .syntax = "source destination",
                 .summary = "Moves an item from the tail of one list to the head of another."},
            });
}

void add_blocking_list_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::list, AclCategory::list,
            {
                {.name = "blpop",
                 .run = blocking_pop<End::front>,
                 .arity = -3,
                 .flags = write | blocking,
                 .keys = {keys_from(1, rw_access_remove, -2)},
                 .syntax = "key [key ...] timeout",
                 .summary = "Pops the head of the first list that has one, or waits for it."},
                {.name = "brpop",
                 .run = blocking_pop<End::back>,
                 .arity = -3,
                 .flags = write | blocking,
                 .keys = {keys_from(1, rw_access_remove, -2)},
                 .syntax = "key [key ...] timeout",
                 .summary = "Pops the tail of the first list that has one, or waits for it."},
                {.name = "blmpop",
                 .run = blmpop,
                 .arity = -5,
                 .flags = write | blocking,
                 .keys = {counted_keys(2, rw_access_remove)},
                 .syntax = "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
                 .summary = "As LMPOP, but waits if all the lists are empty."},
                {.name = "blmove",
                 .run = blmove,
                 .arity = 6,
                 .flags = write | denyoom | blocking,
                 .keys = {first_key(rw_access_remove), key_at(2, rw_insert)},
                 .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
                 .summary = "As LMOVE, but waits if the source is empty."},
                {.name = "brpoplpush",
                 .run = brpoplpush,
                 .arity = 4,
                 .flags = write | denyoom | blocking,
                 .keys = {first_key(rw_access_remove), key_at(2, rw_insert)},
                 .syntax = "source destination timeout",
                 .summary = "As RPOPLPUSH, but waits if the source is empty."},
            });
}

}  // namespace aerie

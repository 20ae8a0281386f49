// The list commands that go by index or by content. Those that work at the ends are in list_ends.cpp.
#include <algorithm>
#include <cstdint>
#include <optional>

#include "server/commands/common/handler.h"
#include "server/commands/common/index_ranges.h"
#include "server/commands/list/common.h"
#include "server/commands/list/family.h"
#include "store/types/list/events.h"

namespace aerie {
namespace {

using store::End;
using store::List;

// A number whose sign names an end of the list, and whose size counts from there.
struct SignedCount {
  End from;
  std::size_t amount;
};

SignedCount read_signed_count(ArgumentReader& args) {
  const std::int64_t number = args.next_integer(-INT64_MAX, INT64_MAX);
  return {number < 0 ? End::back : End::front, static_cast<std::size_t>(number < 0 ? -number : number)};
}

std::optional<std::size_t> resolve_index(std::int64_t index, std::size_t size) {
  if (index < 0) index += static_cast<std::int64_t>(size);
  if (index < 0 || index >= static_cast<std::int64_t>(size)) return std::nullopt;
  return static_cast<std::size_t>(index);
}

void llen(Call& call) {
  const auto list = call.read<List>(call.args.next());
  call.reply.integer(list ? static_cast<std::int64_t>(list->size()) : 0);
}

void lindex(Call& call) {
  const auto list = call.read<List>(call.args.next());
  const auto index = list ? resolve_index(call.args.next_integer(), list->size()) : std::nullopt;
  store::TextBuffer buffer;
  if (index) {
    call.reply.bulk(list->at(End::front, *index, buffer));
  } else {
    call.reply.null();
  }
}

void lrange(Call& call) {
  const std::string_view key = call.args.next();
  const std::int64_t start = call.args.next_integer();
  const std::int64_t stop = call.args.next_integer();
  const auto list = call.read<List>(key);
  if (!list) return call.reply.array(0);
  const Span span = resolve_range(start, stop, list->size());
  reply_items(call.reply, *list, End::front, span.first, span.count);
}

struct Search {
  SignedCount rank{End::front, 1};
  // With COUNT the reply is an array. In both of these, 0 is no limit.
  std::optional<std::size_t> count;
  std::size_t max_compared = 0;
};

Search read_search(ArgumentReader& args) {
  Search search;
  while (!args.done()) {
    if (args.accept("RANK", 1)) {
      search.rank = read_signed_count(args);
      if (search.rank.amount == 0) {
        args.reject(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use "
            "negative to start from the end of the list");
      }
    } else if (args.accept("COUNT", 1)) {
      search.count = static_cast<std::size_t>(args.next_count("ERR COUNT can't be negative"));
    } else if (args.accept("MAXLEN", 1)) {
      search.max_compared = static_cast<std::size_t>(args.next_count("ERR MAXLEN can't be negative"));
    } else {
      args.reject_next();
    }
  }
  return search;
}

// Replies with the index of each match, and gives their number.
std::size_t reply_matches(ReplyWriter& reply, const List& list, const store::ListItem& wanted,
                          const Search& search) {
  const std::size_t size = list.size();
  const End from = search.rank.from;
  std::size_t compared = 0;
  std::size_t matches = 0;
  std::size_t replied = 0;
  list.walk(from, 0, search.max_compared == 0 ? size : std::min(size, search.max_compared),
            [&](const store::ListItem& item) {
              ++compared;
              if (item != wanted || ++matches < search.rank.amount) return true;
              reply.integer(static_cast<std::int64_t>(from == End::front ? compared - 1 : size - compared));
              return ++replied != search.count.value_or(1) && !reply.abandoned();
            });
  return replied;
}

void lpos(Call& call) {
  const std::string_view key = call.args.next();
  const store::ListItem wanted(call.args.next());
  const Search search = read_search(call.args);
  const auto list = call.read<List>(key);
  const ReplyWriter::Placeholder start = call.reply.defer();
  const std::size_t found = list ? reply_matches(call.reply, *list, wanted, search) : 0;
  if (search.count) {
    call.reply.finish_array(start, found);
  } else if (found == 0) {
    call.reply.null();
  }
}

void lset(Call& call) {
  auto list = call.write<List>(call.args.next());
  if (!list) return call.fail_on_return(errors::no_such_key);
  const auto index = resolve_index(call.args.next_integer(), list->size());
  if (!index) return call.fail_on_return("ERR index out of range");
  list->set(*index, call.args.next());
  list.changed(events::lset);
  call.reply.ok();
}

void linsert(Call& call) {
  const std::string_view key = call.args.next();
  const bool is_after = call.args.accept("AFTER");
  if (!is_after && !call.args.accept("BEFORE")) return call.args.reject();
  auto list = call.write<List>(key);
  if (!list) return call.reply.integer(0);
  const auto pivot = list->find(call.args.next());
  if (!pivot) return call.reply.integer(-1);
  list->insert(*pivot + (is_after ? 1 : 0), call.args.next());
  list.changed(events::linsert);
  call.reply.integer(static_cast<std::int64_t>(list->size()));
}

void lrem(Call& call) {
  const std::string_view key = call.args.next();
  const auto [from, maximum] = read_signed_count(call.args);
  auto list = call.write<List>(key);
  if (!list) return call.reply.integer(0);
  const auto removed =
      static_cast<std::int64_t>(list->remove(call.args.next(), from, maximum == 0 ? SIZE_MAX : maximum));
  if (removed > 0) list.changed(events::lrem, removed);
  call.reply.integer(removed);
}

void ltrim(Call& call) {
  const std::string_view key = call.args.next();
  const std::int64_t start = call.args.next_integer();
  const std::int64_t stop = call.args.next_integer();
  if (auto list = call.write<List>(key)) {
    const std::size_t size = list->size();
    const Span kept = resolve_range(start, stop, size);
    list->drop(End::back, size - kept.first - kept.count);
    list->drop(End::front, kept.first);
    list.changed(events::ltrim, static_cast<std::int64_t>(size - kept.count));
  }
  call.reply.ok();
}

}  // namespace

void add_list_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::list, AclCategory::list,
            {
                {.name = "llen",
                 .run = llen,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro)},
                 .syntax = "key",
                 .summary = "Returns the number of items in a list."},
                {.name = "lindex",
                 .run = lindex,
                 .arity = 3,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key index",
                 .summary = "Returns the item at an index of a list.",
                 .prefetch = prefetch_packed},
                {.name = "lrange",
                 .run = lrange,
                 .arity = 4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start stop",
                 .summary = "Returns the items between two indexes of a list.",
                 .prefetch = prefetch_packed},
                {.name = "lpos",
                 .run = lpos,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key element [RANK rank] [COUNT num-matches] [MAXLEN len]",
                 .summary = "Returns the indexes at which an item is in a list.",
                 .prefetch = prefetch_packed},
                {.name = "lset",
                 .run = lset,
                 .arity = 4,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_update)},
                 .syntax = "key index element",
                 .summary = "Replaces the item at an index of a list.",
                 .prefetch = prefetch_packed},
                {.name = "linsert",
                 .run = linsert,
                 .arity = 5,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_insert)},
                 .syntax = "key <BEFORE | AFTER> pivot element",
                 .summary = "Adds an item to a list, beside the first that equals the pivot.",
                 .prefetch = prefetch_packed},
                {.name = "lrem",
                 .run = lrem,
                 .arity = 4,
                 .flags = write,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key count element",
                 .summary = "Removes equal items from a list.",
                 .prefetch = prefetch_packed},
                {.name = "ltrim",
                 .run = ltrim,
                 .arity = 4,
                 .flags = write,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key start stop",
                 .summary = "Keeps only the items between two indexes of a list.",
                 .prefetch = prefetch_packed},
            });
}

}  // namespace aerie

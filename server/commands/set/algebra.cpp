#include <algorithm>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/set/family.h"
#include "store/types/set/events.h"
#include "store/types/set/set.h"

namespace aerie {
namespace {

using store::Set;
using Operand = const Read<Set>*;

// The sets that a command combines.
class Operands {
 public:
  Operands(Call& call, Arguments keys) {
    // Removing a key that has expired visits every open handle, so each is first read alone.
    for (const std::string_view key : keys) call.read<Set>(key);
    handles_.reserve(keys.size());
    for (const std::string_view key : keys) handles_.push_back(call.read<Set>(key, Use::peek));
  }

  const Read<Set>& first() const { return handles_.front(); }
  bool all_exist() const {
    return std::ranges::all_of(handles_, [](const Read<Set>& set) { return static_cast<bool>(set); });
  }
  bool are_all_big() const {
    return std::ranges::all_of(handles_, [](const Read<Set>& set) { return set && set.value().is_object(); });
  }
  // In the order given, without the first `skipped`.
  std::vector<Operand> existing(std::size_t skipped = 0) const {
    std::vector<Operand> sets;
    for (const Read<Set>& set : std::span(handles_).subspan(skipped)) {
      if (set) sets.push_back(&set);
    }
    return sets;
  }

 private:
  std::vector<Read<Set>> handles_;
};

std::size_t size_of(Operand set) { return (*set)->size(); }

// Calls visit(member) in the order of the smallest set, and stops soon after `limit` members. Returns how
// many there were, up to the limit.
template <class Visit>
std::size_t intersect(const Operands& operands, Visit visit,
                      std::size_t limit = std::numeric_limits<std::size_t>::max()) {
  if (!operands.all_exist()) return 0;
  std::vector<Operand> sets = operands.existing();
  std::ranges::stable_sort(sets, {}, size_of);
  const std::span others = std::span(sets).subspan(1);
  std::size_t count = 0;
  store::Cursor cursor = 0;
  do {
    cursor = (*sets[0])->scan(cursor, [&](std::string_view member) {
      if (!std::ranges::all_of(others, [&](Operand set) { return (*set)->contains(member); })) return;
      visit(member);
      ++count;
    });
  } while (cursor != 0 && count < limit);
  return std::min(count, limit);
}

void build_intersection(const Operands& operands, Set result) {
  if (operands.are_all_big()) {
    intersect(operands, [&](std::string_view member) { result.add(member); });
    return;
  }
  // Added one by one, the integers at the start of a small mixed set would lose their order.
  std::vector<std::string> copies;
  intersect(operands, [&](std::string_view member) { copies.emplace_back(member); });
  const std::vector<std::string_view> members(copies.begin(), copies.end());
  const bool all_integers =
      std::ranges::all_of(members, [](std::string_view member) { return parse_integer(member).has_value(); });
  if (all_integers || !result.pack(members)) result.add_all(members);
}

void build_union(const Operands& operands, Set result) {
  for (const Operand set : operands.existing()) {
    (*set)->for_each([&](std::string_view member) { result.add(member); });
  }
}

void build_difference(const Operands& operands, Set result) {
  const Read<Set>& first = operands.first();
  if (!first) return;
  std::vector<Operand> others = operands.existing(1);
  std::size_t total = first->size();
  for (const Operand set : others) total += size_of(set);

  // Looking each member up in many small sets would cost more than taking theirs out of a copy.
  if (first->size() * others.size() / 2 > total) {
    first->for_each([&](std::string_view member) { result.add(member); });
    for (const Operand set : others) (*set)->for_each([&](std::string_view member) { result.erase(member); });
    return;
  }
  std::ranges::sort(others, std::greater(), size_of);
  first->for_each([&](std::string_view member) {
    if (std::ranges::none_of(others, [&](Operand set) { return (*set)->contains(member); }))
      result.add(member);
  });
}

using Build = void (*)(const Operands&, Set);

template <Build build>
void reply_with_result(Call& call) {
  auto result = call.draft<Set>();
  build(Operands(call, call.args.rest()), *result);
  call.reply.set(result->size());
  result->for_each([&](std::string_view member) { call.reply.bulk(member); });
}

template <Build build, const Event& event>
void store_result(Call& call) {
  const std::string_view target = call.args.next();
  auto result = call.draft<Set>();
  build(Operands(call, call.args.rest()), *result);
  const auto size = static_cast<std::int64_t>(result->size());
  call.write(target).store_result(result.finish(), event);
  call.reply.integer(size);
}

void sinter(Call& call) {
  const Operands operands(call, call.args.rest());
  const ReplyWriter::Placeholder start = call.reply.defer();
  call.reply.finish_set(start,
                        intersect(operands, [&](std::string_view member) { call.reply.bulk(member); }));
}

void sintercard(Call& call) {
  constexpr std::int64_t maximum = std::numeric_limits<std::int64_t>::max();
  const auto key_count =
      static_cast<std::size_t>(call.args.next_integer(1, maximum, "ERR numkeys should be greater than 0"));
  if (key_count > call.args.remaining()) fail("ERR Number of keys can't be greater than number of args");
  const Arguments keys = call.args.take(key_count);
  std::int64_t limit = 0;
  while (call.args.accept("limit", 1)) limit = call.args.next_count("ERR LIMIT can't be negative");
  call.args.expect_end();
  const std::size_t count = intersect(
      Operands(call, keys), [](std::string_view) {}, static_cast<std::size_t>(limit == 0 ? maximum : limit));
  call.reply.integer(static_cast<std::int64_t>(count));
}

CommandRow reading_row(std::string_view name, Handler run, std::string_view summary) {
  return {.name = name,
          .run = std::move(run),
          .arity = -2,
          .flags = CommandFlag::readonly,
          .keys = {keys_from(1, KeyUse::ro_access)},
          .syntax = "key [key ...]",
          .summary = summary,
          .tips = "nondeterministic_output_order"};
}

CommandRow storing_row(std::string_view name, Handler run, std::string_view summary) {
  return {.name = name,
          .run = std::move(run),
          .arity = -3,
          .flags = CommandFlag::write | CommandFlag::denyoom,
          .keys = {first_key(KeyUse::ow_update), keys_from(2, KeyUse::ro_access)},
          .syntax = "destination key [key ...]",
          .summary = summary};
}

}  // namespace

void add_set_algebra_commands(CommandTable& table) {
  table.add(Group::set, AclCategory::set,
            {
                reading_row("sinter", sinter, "Returns the members that all the sets have."),
                reading_row("sunion", reply_with_result<build_union>,
                            "Returns the members that any of the sets has."),
                reading_row("sdiff", reply_with_result<build_difference>,
                            "Returns the members that only the first set has."),
                storing_row("sinterstore", store_result<build_intersection, events::sinterstore>,
                            "Stores the members that all the sets have."),
                storing_row("sunionstore", store_result<build_union, events::sunionstore>,
                            "Stores the members that any of the sets has."),
                storing_row("sdiffstore", store_result<build_difference, events::sdiffstore>,
                            "Stores the members that only the first set has."),
                {.name = "sintercard",
                 .run = sintercard,
                 .arity = -3,
                 .flags = CommandFlag::readonly,
                 .keys = {counted_keys(1, KeyUse::ro_access)},
                 .syntax = "numkeys key [key ...] [LIMIT limit]",
                 .summary = "Counts the members that all the sets have."},
            });
}

}  // namespace aerie

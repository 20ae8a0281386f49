// The sorted-set commands that deal with single members.
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/double_text.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/scanning.h"
#include "server/commands/common/with_random.h"
#include "server/commands/zset/common.h"
#include "server/commands/zset/family.h"
#include "store/containers/sample.h"
#include "store/types/zset/events.h"

namespace aerie {
namespace {

using store::Scored;
using store::ScoreOutcome;
using store::SortedSet;

struct AddOptions {
  store::ScoreRules rules;
  bool counts_moved = false;
};

bool read_add_option(ArgumentReader& args, AddOptions& options) {
  const auto flag = [&](std::string_view name, bool& is_set) { return args.accept(name) && (is_set = true); };
  store::ScoreRules& rules = options.rules;
  return flag("nx", rules.only_new) || flag("xx", rules.only_existing) || flag("gt", rules.only_greater) ||
         flag("lt", rules.only_less) || flag("ch", options.counts_moved) || flag("incr", rules.increments);
}

void check_add_options(const store::ScoreRules& rules, const ArgumentReader& args) {
  const std::size_t words_left = args.remaining();
  if (words_left == 0 || words_left % 2 != 0) args.reject();
  if (rules.only_new && rules.only_existing)
    args.reject("ERR XX and NX options at the same time are not compatible");
  if (rules.only_new + rules.only_greater + rules.only_less > 1) {
    args.reject("ERR GT, LT, and/or NX options at the same time are not compatible");
  }
  if (rules.increments && words_left > 2)
    args.reject("ERR INCR option supports a single increment-element pair");
}

Scored read_item(ArgumentReader& args) {
  const double score = args.next_double();
  return {args.next(), score};
}

void add_with(Call& call, AddOptions options) {
  const std::string_view key = call.args.next();
  while (read_add_option(call.args, options)) continue;
  check_add_options(options.rules, call.args);
  if (call.has_failed()) return;
  // A single item, the usual case, allocates nothing.
  const Scored first = read_item(call.args);
  std::vector<Scored> all;
  if (!call.args.done()) {
    all.reserve(1 + call.args.remaining() / 2);
    all.push_back(first);
    while (!call.args.done()) all.push_back(read_item(call.args));
  }

  auto set = call.write<SortedSet>(key);
  if (call.has_failed()) return;
  const ScoreUpdates updates(set, all.empty() ? std::span(&first, 1) : std::span<const Scored>(all),
                             options.rules);
  if (!options.rules.increments)
    return call.reply.integer(updates.added + (options.counts_moved ? updates.moved : 0));
  if (updates.last.outcome == ScoreOutcome::not_a_number)
    return call.fail_on_return("ERR resulting score is not a number (NaN)");
  if (updates.last.outcome == ScoreOutcome::refused) {
    call.reply.null();
  } else {
    call.reply.real(updates.last.score);
  }
}

void zadd(Call& call) { add_with(call, {}); }
void zincrby(Call& call) { add_with(call, {.rules = {.increments = true}}); }

void zrem(Call& call) {
  auto set = call.write<SortedSet>(call.args.next());
  std::int64_t removed = 0;
  if (set) {
    for (const std::string_view member : call.args.rest()) removed += set->erase(member);
  }
  if (removed > 0) set.changed(events::zrem, removed);
  call.reply.integer(removed);
}

void zcard(Call& call) {
  const auto set = call.read<SortedSet>(call.args.next());
  call.reply.integer(set ? static_cast<std::int64_t>(set->size()) : 0);
}

void reply_with_next_score(Call& call, const Read<SortedSet>& set) {
  const std::string_view member = call.args.next();
  const std::optional<double> score = set ? set->score(member) : std::nullopt;
  if (score) {
    call.reply.real(*score);
  } else {
    call.reply.null();
  }
}

void zscore(Call& call) { reply_with_next_score(call, call.read<SortedSet>(call.args.next())); }

void zmscore(Call& call) {
  const auto set = call.read<SortedSet>(call.args.next());
  call.reply.array(call.args.remaining());
  while (!call.args.done()) reply_with_next_score(call, set);
}

template <bool descending>
void zrank(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view member = call.args.next();
  if (call.args.remaining() > 1) return call.reject_arity();
  const bool with_score = call.args.accept("withscore");
  call.args.expect_end();
  const auto set = call.read<SortedSet>(key);
  const std::optional<store::Ranked> found = set ? set->rank(member) : std::nullopt;
  if (!found && with_score) return call.reply.null_array();
  if (!found) return call.reply.null();
  if (with_score) call.reply.array(2);
  call.reply.integer(static_cast<std::int64_t>(descending ? set->size() - 1 - found->rank : found->rank));
  if (with_score) call.reply.real(found->score);
}

void zrandmember(Call& call, Random& random) {
  const std::string_view key = call.args.next();
  if (call.args.done()) {
    const auto set = call.read<SortedSet>(key);
    if (!set) return call.reply.null();
    Digits digits;
    return call.reply.bulk(set->at(random.below(set->size()), digits).member);
  }
  const auto [count, with_scores] = read_sample_size(call.args, "withscores");
  const auto set = call.read<SortedSet>(key);
  if (!set) return call.reply.array(0);
  const store::Sample sample(count);
  const ScoredArray array(call.reply, sample.taken_from(set->size()), with_scores);
  // Asked for everything, Redis goes from the highest score down.
  if (count >= static_cast<std::int64_t>(set->size())) return set->for_each({0, set->size()}, true, array);
  set->draw(sample, random, array);
}

// A string even in RESP3. Past the packed form Redis gives 17 digits, where its other replies give the
// fewest.
void reply_with_scanned_score(ReplyWriter& reply, double score, bool is_packed) {
  DoubleBuffer text;
  if (is_packed) return reply.bulk(format_double(score, text));
  reply.bulk(
      {text.data(), std::to_chars(text.begin(), text.end(), score, std::chars_format::general, 17).ptr});
}

void zscan(Call& call) {
  const std::string_view key = call.args.next();
  const store::Cursor start = to_cursor(call.args.next());
  const auto set = call.read<SortedSet>(key);
  if (!set) return reply_with_empty_scan(call.reply);
  const ScanOptions options = ScanOptions::read(call.args, ScanOptions::Extra::noscores);
  reply_with_scan(call.reply, start, options, [&](store::Cursor cursor) {
    ScanStep step;
    step.next = set->scan(cursor, [&](const Scored& item) {
      ++step.visited;
      if (!options.matches(item.member)) return;
      call.reply.bulk(item.member);
      if (!options.novalues) reply_with_scanned_score(call.reply, item.score, set->is_packed());
      step.replied += options.novalues ? 1 : 2;
    });
    return step;
  });
}

}  // namespace

void add_sorted_set_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::sorted_set, AclCategory::sortedset,
            {
                {.name = "zadd",
                 .run = zadd,
                 .arity = -4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_update)},
                 .syntax = "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
                 .summary = "Adds members to a sorted set, or changes their scores.",
                 .prefetch = prefetch_zadd},
                {.name = "zincrby",
                 .run = zincrby,
                 .arity = 4,
                 .flags = write | denyoom | fast,
                 .keys = {first_key(rw_access_update)},
                 .syntax = "key increment member",
                 .summary = "Adds to a member's score.",
                 .prefetch = prefetch_zincrby},
                {.name = "zrem",
                 .run = zrem,
                 .arity = -3,
                 .flags = write | fast,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key member [member ...]",
                 .summary = "Removes members from a sorted set.",
                 .prefetch = prefetch_member_ranks},
                {.name = "zcard",
                 .run = zcard,
                 .arity = 2,
                 .flags = readonly | fast,
                 .keys = {first_key(ro)},
                 .syntax = "key",
                 .summary = "Counts a sorted set's members."},
                {.name = "zscore",
                 .run = zscore,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member",
                 .summary = "Returns a member's score.",
                 .prefetch = prefetch_member_scores},
                {.name = "zmscore",
                 .run = zmscore,
                 .arity = -3,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member [member ...]",
                 .summary = "Returns several members' scores.",
                 .prefetch = prefetch_member_scores},
                {.name = "zrank",
                 .run = zrank<false>,
                 .arity = -3,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member [WITHSCORE]",
                 .summary = "Returns a member's rank, from the lowest score.",
                 .prefetch = prefetch_member_ranks},
                {.name = "zrevrank",
                 .run = zrank<true>,
                 .arity = -3,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member [WITHSCORE]",
                 .summary = "Returns a member's rank, from the highest score.",
                 .prefetch = prefetch_member_ranks},
                {.name = "zrandmember",
                 .run = with_random(zrandmember),
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key [count [WITHSCORES]]",
                 .summary = "Picks members of a sorted set at random.",
                 .tips = "nondeterministic_output"},
                {.name = "zscan",
                 .run = zscan,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key cursor [MATCH pattern] [COUNT count] [NOSCORES]",
                 .summary = "Iterates over a sorted set, a few members at a time.",
                 .tips = "nondeterministic_output"},
            });
}

}  // namespace aerie

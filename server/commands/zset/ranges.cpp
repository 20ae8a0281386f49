// The sorted-set commands that read, count, store or remove a range.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <variant>

#include "server/commands/common/handler.h"
#include "server/commands/common/index_ranges.h"
#include "server/commands/zset/common.h"
#include "server/commands/zset/family.h"
#include "store/types/zset/events.h"

namespace aerie {
namespace {

using store::LexCut;
using store::Ranks;
using store::ScoreCut;
using store::SortedSet;

enum class By : std::uint8_t { rank, score, lex };

// Redis takes whatever strtod does here, which is more than it takes as a score: nothing at all is 0.
double to_score_bound(const ArgumentReader& args, std::string_view word) {
  if (const std::optional<double> score = parse_double(word)) return *score;
  const std::string text(word);
  char* end = nullptr;
  const double score = std::strtod(text.c_str(), &end);
  if (*end == '\0' && !std::isnan(score)) return score;
  args.reject("ERR min or max is not a float");
  return 0;
}

ScoreCut to_score_cut(const ArgumentReader& args, std::string_view word, bool is_max) {
  const bool is_open = word.starts_with('(');
  return {to_score_bound(args, word.substr(is_open ? 1 : 0)), is_open != is_max};
}

LexCut to_lex_cut(const ArgumentReader& args, std::string_view word, bool is_max) {
  if (word.starts_with('(') || word.starts_with('[')) return {word.substr(1), (word[0] == '(') != is_max};
  if (excerpt(word) != "-" && excerpt(word) != "+") args.reject("ERR min or max not valid string range item");
  return {std::nullopt, word.starts_with('+')};
}

// The two ends of a range, as a command gives them: a descending range starts at its greater end.
class Range {
 public:
  Range(const ArgumentReader& args, By by, Arguments ends, bool descending = false)
      : descending_(descending) {
    const std::string_view min = ends[descending ? 1 : 0];
    const std::string_view max = ends[descending ? 0 : 1];
    switch (by) {
      case By::rank: ends_ = Ends<std::int64_t>{args.as_integer(ends[0]), args.as_integer(ends[1])}; break;
      case By::score:
        ends_ = Ends<ScoreCut>{to_score_cut(args, min, false), to_score_cut(args, max, true)};
        break;
      case By::lex: ends_ = Ends<LexCut>{to_lex_cut(args, min, false), to_lex_cut(args, max, true)}; break;
    }
  }

  Ranks in(const SortedSet& set) const {
    return std::visit([&](const auto& ends) { return resolve(set, ends); }, ends_);
  }

 private:
  template <class End>
  struct Ends {
    End from;
    End to;
  };

  template <class Cut>
  Ranks resolve(const SortedSet& set, const Ends<Cut>& ends) const {
    return set.between(ends.from, ends.to);
  }
  Ranks resolve(const SortedSet& set, const Ends<std::int64_t>& ends) const {
    const auto [first, count] = resolve_range(ends.from, ends.to, set.size());
    return {descending_ && count > 0 ? set.size() - first - count : first, count};
  }

  std::variant<Ends<std::int64_t>, Ends<ScoreCut>, Ends<LexCut>> ends_;
  bool descending_;
};

struct RangeOptions {
  // Reads the rest of the request. BYSCORE, BYLEX and REV are accepted only while they are still undecided.
  void read(ArgumentReader& args, bool allows_scores) {
    while (!args.done()) {
      if (!by && args.accept("byscore")) {
        by = By::score;
      } else if (args.accept("limit", 2)) {
        offset = args.next_integer();
        limit = args.next_integer();
      } else if (allows_scores && args.accept("withscores")) {
        with_scores = true;
      } else if (!descending && args.accept("rev")) {
        descending = true;
      } else if (!by && args.accept("bylex")) {
        by = By::lex;
      } else {
        args.reject_next();
      }
    }
    by = by.value_or(By::rank);
    descending = descending.value_or(false);
    if (by == By::rank && limit != -1) {
      args.reject("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
    }
    if (by == By::lex && with_scores)
      args.reject("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }

  // A negative offset leaves nothing, and a negative limit is none.
  Ranks limited(Ranks all) const {
    if (by == By::rank) return all;
    const auto skipped = std::min(static_cast<std::size_t>(offset), all.count);
    const auto count = std::min(static_cast<std::size_t>(limit), all.count - skipped);
    return {all.first + (*descending ? all.count - skipped - count : skipped), count};
  }

  std::optional<By> by;
  std::optional<bool> descending;
  bool with_scores = false;
  std::int64_t offset = 0;
  std::int64_t limit = -1;
};

void reply_with_range(Call& call, RangeOptions options) {
  const std::string_view key = call.args.next();
  const Arguments ends = call.args.take(2);
  options.read(call.args, true);
  const Range range(call.args, *options.by, ends, *options.descending);
  const auto set = call.read<SortedSet>(key);
  if (!set) return call.reply.array(0);
  const Ranks ranks = options.limited(range.in(*set));
  set->for_each(ranks, *options.descending, ScoredArray(call.reply, ranks.count, options.with_scores));
}

void zrange(Call& call) { reply_with_range(call, {}); }

template <By by, bool descending>
void fixed_range(Call& call) {
  reply_with_range(call, {.by = by, .descending = descending});
}

// With unequal scores the names are out of order, and a range of them depends on the shape of the tree. It
// is then propagated as the ranks that it came to here.
bool may_differ_elsewhere(const Call& call, By by, const SortedSet& set) {
  if (by != By::lex || !call.is_propagating()) return false;
  const auto score_at = [&](std::size_t rank) {
    double score = 0;
    set.for_each({rank, 1}, false, [&](const store::Scored& item) { score = item.score; });
    return score;
  };
  return score_at(0) != score_at(set.size() - 1);
}

// As a request gives them.
std::pair<std::int64_t, std::int64_t> ends_of(Ranks ranks) {
  if (ranks.count == 0) return {1, 0};
  return {ranks.first, ranks.first + ranks.count - 1};
}

void zrangestore(Call& call) {
  const std::string_view destination = call.args.next();
  const std::string_view source = call.args.next();
  const Arguments ends = call.args.take(2);
  RangeOptions options;
  options.read(call.args, false);
  const Range range(call.args, *options.by, ends, *options.descending);
  const auto set = call.read<SortedSet>(source);
  const Ranks ranks = set ? options.limited(range.in(*set)) : Ranks();
  auto result = call.draft<SortedSet>();
  // A score of -0 becomes 0 while the result is packed. Redis sizes it in advance only for ranks.
  if (options.by == By::rank) result->reserve(ranks.count);
  if (set) {
    set->for_each(ranks, *options.descending,
                  [&](const store::Scored& item) { result->insert(item.member, item.score); });
  }
  const bool goes_by_rank = set && may_differ_elsewhere(call, *options.by, *set);
  call.write(destination).store_result(result.finish(), events::zrangestore);
  if (const auto [first, last] = ends_of(ranks); goes_by_rank)
    call.propagate({"ZRANGESTORE", destination, source, first, last});
  call.reply.integer(static_cast<std::int64_t>(ranks.count));
}

template <By by>
void count_range(Call& call) {
  const std::string_view key = call.args.next();
  const Range range(call.args, by, call.args.rest());
  const auto set = call.read<SortedSet>(key);
  call.reply.integer(set ? static_cast<std::int64_t>(range.in(*set).count) : 0);
}

template <By by, const Event& event>
void remove_range(Call& call) {
  const std::string_view key = call.args.next();
  const Range range(call.args, by, call.args.rest());
  auto set = call.write<SortedSet>(key);
  const Ranks ranks = set ? range.in(*set) : Ranks();
  const auto removed = static_cast<std::int64_t>(ranks.count);
  if (removed > 0) {
    const bool goes_by_rank = may_differ_elsewhere(call, by, *set);
    set->erase(ranks);
    set.changed(event, removed);
    if (const auto [first, last] = ends_of(ranks); goes_by_rank)
      call.propagate({"ZREMRANGEBYRANK", key, first, last});
  }
  call.reply.integer(removed);
}

}  // namespace

void add_sorted_set_range_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::sorted_set, AclCategory::sortedset,
            {
                {.name = "zrange",
                 .run = zrange,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
                 .summary = "Returns the members in a range of ranks, scores or members.",
                 .prefetch = prefetch_zrange},
                {.name = "zrangestore",
                 .run = zrangestore,
                 .arity = -5,
                 .flags = write | denyoom,
                 .keys = {first_key(ow_update), key_at(2, ro_access)},
                 .syntax = "dst src min max [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
                 .summary = "Stores a range of a sorted set in a key."},
                {.name = "zrevrange",
                 .run = fixed_range<By::rank, true>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key start stop [WITHSCORES]",
                 .summary = "Returns the members in a range of ranks, highest first.",
                 .prefetch = prefetch_packed},
                {.name = "zrangebyscore",
                 .run = fixed_range<By::score, false>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key min max [WITHSCORES] [LIMIT offset count]",
                 .summary = "Returns the members in a range of scores.",
                 .prefetch = prefetch_zrangebyscore},
                {.name = "zrevrangebyscore",
                 .run = fixed_range<By::score, true>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key max min [WITHSCORES] [LIMIT offset count]",
                 .summary = "Returns the members in a range of scores, highest first.",
                 .prefetch = prefetch_zrevrangebyscore},
                {.name = "zrangebylex",
                 .run = fixed_range<By::lex, false>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key min max [LIMIT offset count]",
                 .summary = "Returns the members in a lexicographical range.",
                 .prefetch = prefetch_packed},
                {.name = "zrevrangebylex",
                 .run = fixed_range<By::lex, true>,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key max min [LIMIT offset count]",
                 .summary = "Returns the members in a lexicographical range, last first.",
                 .prefetch = prefetch_packed},
                {.name = "zcount",
                 .run = count_range<By::score>,
                 .arity = 4,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key min max",
                 .summary = "Counts the members in a range of scores.",
                 .prefetch = prefetch_packed},
                {.name = "zlexcount",
                 .run = count_range<By::lex>,
                 .arity = 4,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key min max",
                 .summary = "Counts the members in a lexicographical range.",
                 .prefetch = prefetch_packed},
                {.name = "zremrangebyrank",
                 .run = remove_range<By::rank, events::zremrangebyrank>,
                 .arity = 4,
                 .flags = write,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key start stop",
                 .summary = "Removes the members in a range of ranks.",
                 .prefetch = prefetch_packed},
                {.name = "zremrangebyscore",
                 .run = remove_range<By::score, events::zremrangebyscore>,
                 .arity = 4,
                 .flags = write,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key min max",
                 .summary = "Removes the members in a range of scores.",
                 .prefetch = prefetch_packed},
                {.name = "zremrangebylex",
                 .run = remove_range<By::lex, events::zremrangebylex>,
                 .arity = 4,
                 .flags = write,
                 .keys = {first_key(rw_remove)},
                 .syntax = "key min max",
                 .summary = "Removes the members in a lexicographical range.",
                 .prefetch = prefetch_packed},
            });
}

}  // namespace aerie

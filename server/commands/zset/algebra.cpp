// Unions, intersections and differences of sorted sets, among which a plain set counts with scores of 1.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/double_text.h"
#include "server/commands/common/handler.h"
#include "server/commands/zset/common.h"
#include "server/commands/zset/family.h"
#include "store/table/table.h"
#include "store/types/set/set.h"
#include "store/types/zset/events.h"

namespace aerie {
namespace {

using store::Scored;
using store::SortedSet;

// Text that a source has only printed, kept for as long as the result needs it.
using Printed = std::deque<std::string>;

class Source {
 public:
  static void check(const KeyReader& key) {
    if (key && key.type() != store::Set::type) key.require(SortedSet::type);
  }
  // The key has passed check().
  explicit Source(const KeyReader& key) : key_(&key) {
    if (key) size_ = is_plain() ? key.as<store::Set>().size() : key.as<SortedSet>().size();
  }

  std::size_t size() const { return size_; }
  // Sources of one size stay in the order of their keys.
  static bool is_smaller(const Source& a, const Source& b) {
    return a.size_ != b.size_ ? a.size_ < b.size_ : a.key_ < b.key_;
  }

  std::optional<double> score(std::string_view member) const {
    if (size_ == 0) return std::nullopt;
    if (!is_plain()) return key_->as<SortedSet>().score(member);
    return key_->as<store::Set>().contains(member) ? std::optional(1.0) : std::nullopt;
  }

  // Calls visit(item) until it returns false.
  template <class Visit>
  void for_each(Printed& printed, Visit visit) const {
    if (size_ == 0) return;
    if (!is_plain()) {
      const auto set = key_->as<SortedSet>();
      return set.for_each([&](const Scored& item) {
        return visit(set.is_printed(item.member) ? Scored{printed.emplace_back(item.member), item.score}
                                                 : item);
      });
    }
    const bool prints = key_->value().encoding() == "intset";
    bool goes_on = true;
    store::Cursor cursor = 0;
    do {
      cursor = key_->as<store::Set>().scan(cursor, [&](std::string_view member) {
        goes_on = goes_on && visit(Scored{prints ? printed.emplace_back(member) : member, 1});
      });
    } while (goes_on && cursor != 0);
  }

  double weight = 1;

 private:
  bool is_plain() const { return key_->type() == store::Set::type; }

  const KeyReader* key_;
  std::size_t size_ = 0;
};

enum class Aggregate : std::uint8_t { sum, min, max, count };

// Which options a command takes.
enum class Options : std::uint8_t { none, scores, weights, weights_and_scores, limit };

Aggregate read_aggregate(ArgumentReader& args) {
  if (args.accept("sum")) return Aggregate::sum;
  if (args.accept("min")) return Aggregate::min;
  if (args.accept("max")) return Aggregate::max;
  if (args.accept("count")) return Aggregate::count;
  fail(errors::syntax);
}

double zero_if_nan(double score) { return std::isnan(score) ? 0 : score; }

// The request from `numkeys` on, with its keys open.
struct Request {
  Request(Call& call, Options options) {
    const std::int64_t count = call.args.next_integer();
    if (count < 1) fail("ERR at least 1 input key is needed for '" + call.command.full_name + "' command");
    const Arguments names = call.args.take(static_cast<std::size_t>(count));
    // Removing a key that has expired visits every open handle, so each is first read alone.
    for (const std::string_view name : names) Source::check(call.read(name));
    keys.reserve(names.size());
    for (const std::string_view name : names)
      sources.emplace_back(keys.emplace_back(call.read(name, Use::peek)));
    while (!call.args.done()) read_option(call.args, options);
  }

  void read_option(ArgumentReader& args, Options options) {
    const bool weighs = options == Options::weights || options == Options::weights_and_scores;
    const bool shows = options == Options::scores || options == Options::weights_and_scores;
    if (weighs && args.accept("weights", sources.size())) {
      for (Source& source : sources) source.weight = args.next_double("ERR weight value is not a float");
    } else if (weighs && args.accept("aggregate", 1)) {
      aggregate = read_aggregate(args);
    } else if (shows && args.accept("withscores")) {
      with_scores = true;
    } else if (options == Options::limit && args.accept("limit", 1)) {
      limit = args.next_count("ERR LIMIT can't be negative");
    } else {
      fail(errors::syntax);
    }
  }

  // Besides saving work, this is the order in which Redis adds scores, and so rounds them.
  void put_smallest_first() { std::ranges::sort(sources, Source::is_smaller); }

  double weighted(const Source& source, double score) const {
    return aggregate == Aggregate::count ? source.weight : source.weight * score;
  }
  double combined(double total, double score) const {
    if (aggregate == Aggregate::min) return std::min(total, score);
    if (aggregate == Aggregate::max) return std::max(total, score);
    return zero_if_nan(total + score);
  }

  std::vector<KeyReader> keys;
  std::vector<Source> sources;
  Printed printed;
  Aggregate aggregate = Aggregate::sum;
  bool with_scores = false;
  std::int64_t limit = 0;
};

// The members of some sources, with their scores combined.
class Union {
 public:
  Union(Request& request, std::span<const Source> sources) {
    for (const Source& source : sources) {
      source.for_each(request.printed, [&](const Scored& item) {
        const double score = zero_if_nan(request.weighted(source, item.score));
        const std::uint64_t hash = table_.hash(item.member);
        if (Tally* tally = table_.find(item.member, hash)) {
          tally->score = request.combined(tally->score, score);
        } else {
          table_.insert(&tallies_.emplace_back(Tally{{item.member, score}}), hash);
        }
        return true;
      });
    }
  }

  bool contains(std::string_view member) const { return table_.find(member) != nullptr; }
  std::vector<Scored> items() const { return {tallies_.begin(), tallies_.end()}; }

 private:
  struct Tally : Scored {
    std::string_view key() const { return member; }
  };

  std::deque<Tally> tallies_;
  store::Table<Tally> table_;
};

std::vector<Scored> unite(Request& request) {
  request.put_smallest_first();
  return Union(request, request.sources).items();
}

// Calls visit(item) for the members of all sources, until it returns false.
template <class Visit>
void for_each_common(Request& request, Visit visit) {
  request.put_smallest_first();
  const Source& smallest = request.sources.front();
  smallest.for_each(request.printed, [&](const Scored& item) {
    double total = zero_if_nan(request.weighted(smallest, item.score));
    for (const Source& other : std::span(request.sources).subspan(1)) {
      const std::optional<double> score = other.score(item.member);
      if (!score) return true;
      total = request.combined(total, request.weighted(other, *score));
    }
    return visit(Scored{item.member, total});
  });
}

std::vector<Scored> intersect(Request& request) {
  std::vector<Scored> items;
  for_each_common(request, [&](const Scored& item) {
    items.push_back(item);
    return true;
  });
  return items;
}

std::vector<Scored> subtract(Request& request) {
  const Source& first = request.sources.front();
  const std::span<const Source> others = std::span(request.sources).subspan(1);
  std::size_t other_members = 0;
  for (const Source& other : others) other_members += other.size();
  // Asking many small sets about each member would cost more than gathering them first.
  std::optional<Union> gathered;
  if (first.size() * others.size() / 2 > first.size() + other_members) gathered.emplace(request, others);

  std::vector<Scored> items;
  first.for_each(request.printed, [&](const Scored& item) {
    const auto has_it = [&](const Source& other) { return other.score(item.member).has_value(); };
    if (!(gathered ? gathered->contains(item.member) : std::ranges::any_of(others, has_it)))
      items.push_back(item);
    return true;
  });
  return items;
}

using Operation = std::vector<Scored> (*)(Request&);

std::vector<Scored> in_order(std::vector<Scored> items) {
  if (!std::is_sorted(items.begin(), items.end())) std::sort(items.begin(), items.end());
  return items;
}

template <Operation operation, Options options>
void reply_with(Call& call) {
  Request request(call, options);
  const std::vector<Scored> items = in_order(operation(request));
  const ScoredArray array(call.reply, items.size(), request.with_scores);
  for (const Scored& item : items) {
    if (!array(item)) return;
  }
}

void propagate_result(Call& call, std::string_view key) {
  constexpr std::size_t batch = 512;
  call.propagate({"DEL", key});
  const auto result = call.read<SortedSet>(key, Use::peek);
  for (std::size_t first = 0; result && first < result->size(); first += batch) {
    std::vector<std::string> words;
    result->for_each({first, std::min(batch, result->size() - first)}, false, [&](const Scored& item) {
      DoubleBuffer buffer;
      words.emplace_back(format_double(item.score, buffer));
      words.emplace_back(item.member);
    });
    call.propagate({"ZADD", key}, std::vector<std::string_view>(words.begin(), words.end()));
  }
}

template <Operation operation, Options options, const Event& event>
void store_in_key(Call& call) {
  const std::string_view destination = call.args.next();
  Request request(call, options);
  const std::int64_t changes = call.dataset().changes();
  store_sorted_set(call, destination, in_order(operation(request)), event);
  // Valkey and older Redis lack COUNT.
  if (request.aggregate == Aggregate::count && call.is_propagating() && call.dataset().changes() != changes)
    propagate_result(call, destination);
}

void zintercard(Call& call) {
  Request request(call, Options::limit);
  std::int64_t count = 0;
  for_each_common(request, [&](const Scored&) { return ++count != request.limit; });
  call.reply.integer(count);
}

}  // namespace

void add_sorted_set_algebra_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::sorted_set, AclCategory::sortedset,
            {
                {.name = "zunion",
                 .run = reply_with<unite, Options::weights_and_scores>,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {counted_keys(1, ro_access)},
                 .syntax = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX "
                           "| COUNT>] [WITHSCORES]",
                 .summary = "Returns the members that any of the sets has."},
                {.name = "zinter",
                 .run = reply_with<intersect, Options::weights_and_scores>,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {counted_keys(1, ro_access)},
                 .syntax = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX "
                           "| COUNT>] [WITHSCORES]",
                 .summary = "Returns the members that all of the sets have."},
                {.name = "zdiff",
                 .run = reply_with<subtract, Options::scores>,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {counted_keys(1, ro_access)},
                 .syntax = "numkeys key [key ...] [WITHSCORES]",
                 .summary = "Returns the members that only the first set has."},
                {.name = "zunionstore",
                 .run = store_in_key<unite, Options::weights, events::zunionstore>,
                 .arity = -4,
                 .flags = write | denyoom,
                 .keys = {first_key(ow_update), counted_keys(2, ro_access)},
                 .syntax = "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM "
                           "| MIN | MAX | COUNT>]",
                 .summary = "Stores the members that any of the sets has."},
                {.name = "zinterstore",
                 .run = store_in_key<intersect, Options::weights, events::zinterstore>,
                 .arity = -4,
                 .flags = write | denyoom,
                 .keys = {first_key(ow_update), counted_keys(2, ro_access)},
                 .syntax = "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM "
                           "| MIN | MAX | COUNT>]",
                 .summary = "Stores the members that all of the sets have."},
                {.name = "zdiffstore",
                 .run = store_in_key<subtract, Options::none, events::zdiffstore>,
                 .arity = -4,
                 .flags = write | denyoom,
                 .keys = {first_key(ow_update), counted_keys(2, ro_access)},
                 .syntax = "destination numkeys key [key ...]",
                 .summary = "Stores the members that only the first set has."},
                {.name = "zintercard",
                 .run = zintercard,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {counted_keys(1, ro_access)},
                 .syntax = "numkeys key [key ...] [LIMIT limit]",
                 .summary = "Counts the members that all of the sets have."},
            });
}

}  // namespace aerie

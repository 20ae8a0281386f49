#include "store/types/vset/search.h"

#include <algorithm>
#include <optional>
#include <string>

#include "server/commands/vset/common.h"
#include "server/commands/vset/family.h"
#include "store/types/vset/filter.h"

namespace aerie {
namespace {

using namespace vset_commands;
using namespace store::vset;

// Nothing if it names an element that is not in the set.
std::optional<std::vector<float>> read_query(ArgumentReader& args, const VectorSetObject& set) {
  if (args.accept("ele")) {
    const std::optional<NodeId> node = set.find(args.next());
    if (!node) return std::nullopt;
    return set.space().decode(set.graph().element(*node));
  }
  std::vector<float> vector = read_vector(args);
  if (vector.size() == set.space().dimensions() && vector.size() != set.projection().inputs()) return vector;
  if (!set.projection()) fail_dimensions(vector.size(), set);
  return project(vector, set);
}

struct Options {
  explicit Options(ArgumentReader& args) {
    while (!args.done()) read_one(args);
    constexpr std::size_t steps_per_result = 100;
    search.max_steps = filter_steps.value_or(std::min(search.count, Graph::max_size) * steps_per_result);
    if (filter)
      search.filter = [this](const Element& element) { return filter->passes(element.attributes()); };
  }

  void read_one(ArgumentReader& args) {
    if (args.accept("withscores")) {
      with_scores = true;
    } else if (args.accept("withattribs")) {
      with_attributes = true;
    } else if (args.accept("truth")) {
      search.is_exact = true;
    } else if (args.accept("count", 1)) {
      search.count = static_cast<std::size_t>(to_integer(args.next(), 1, INT64_MAX, "ERR invalid COUNT"));
    } else if (args.accept("epsilon", 1)) {
      constexpr std::string_view invalid = "ERR invalid EPSILON";
      const double number = to_double(args.next(), invalid);
      if (number <= 0) fail(invalid);
      epsilon = static_cast<float>(std::min(number, 1.0));
    } else if (args.accept("ef", 1)) {
      search.beam_width = to_beam_width(args.next());
    } else if (args.accept("filter-ef", 1)) {
      filter_steps = to_integer(args.next(), 1, INT64_MAX, "ERR invalid FILTER-EF");
    } else if (args.accept("filter", 1)) {
      filter.emplace(args.next());
    } else if (!args.accept("nothread")) {
      fail("ERR syntax error in VSIM command");
    }
  }

  SearchOptions search;
  std::optional<Filter> filter;
  std::optional<std::size_t> filter_steps;
  // How far below 1 a similarity may be.
  float epsilon = 1;
  bool with_scores = false;
  bool with_attributes = false;
};

void reply_with_matches(ReplyWriter& reply, const Graph& graph, const std::vector<Match>& matches,
                        const Options& options) {
  const std::size_t details = std::size_t{options.with_scores} + std::size_t{options.with_attributes};
  if (details > 0 && reply.resp3()) {
    reply.map(matches.size());
  } else {
    reply.array(matches.size() * (1 + details));
  }
  for (const Match match : matches) {
    const Element& element = graph.element(match.node());
    reply.bulk(element.name());
    if (details > 1 && reply.resp3()) reply.array(details);
    if (options.with_scores) reply.real(similarity(match.distance()));
    if (options.with_attributes) reply_with_attributes(reply, element);
  }
}

void vsim(Call& call) try {
  const auto key = call.read<VectorSet>(call.args.next());
  if (!key) return call.reply.array(0);
  const VectorSetObject& set = key->object();
  const auto vector = read_query(call.args, set);
  if (!vector) return call.fail_on_return("ERR element not found in set");
  const Owned<Element> query = set.space().encode(*vector);
  Options options(call.args);
  std::vector<Match> matches = search(set.graph(), *query, options.search);
  std::erase_if(matches, [&](Match match) { return match.distance() / 2 > options.epsilon; });
  reply_with_matches(call.reply, set.graph(), matches, options);
} catch (const FilterError& error) {
  fail(std::string("ERR ") + error.what());
}

}  // namespace

void add_vset_search_commands(CommandTable& table) {
  table.add(
      Group::module, AclCategory::none,
      {{.name = "VSIM",
        .run = vsim,
        .arity = -4,
        .flags = CommandFlag::readonly,
        .keys = {the_key},
        .syntax = "key <ELE element | FP32 blob | VALUES num value [value ...]> [WITHSCORES] [WITHATTRIBS] "
                  "[COUNT count] [EPSILON max-distance] [EF search-exploration-factor] "
                  "[FILTER expression] [FILTER-EF max-filtering-effort] [TRUTH] [NOTHREAD]",
        .summary = "Returns the elements of a vector set that are most similar to a vector or an element."}});
}

}  // namespace aerie

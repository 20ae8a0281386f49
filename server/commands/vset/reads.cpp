#include <algorithm>
#include <optional>
#include <unordered_map>

#include "server/commands/common/with_random.h"
#include "server/commands/vset/common.h"
#include "server/commands/vset/family.h"

namespace aerie {
namespace {

using namespace vset_commands;
using namespace store::vset;

std::string_view name_of(Quantization quantization) {
  if (quantization == Quantization::none) return "f32";
  return quantization == Quantization::q8 ? "int8" : "bin";
}

std::optional<NodeId> find(const Read<VectorSet>& key, std::string_view name) {
  return key ? key->object().find(name) : std::nullopt;
}

void vcard(Call& call) {
  const auto key = call.read<VectorSet>(call.args.next());
  call.reply.integer(key ? static_cast<std::int64_t>(key->object().size()) : 0);
}

void vdim(Call& call) {
  const auto key = call.read<VectorSet>(call.args.next());
  if (!key) return call.fail_on_return("ERR key does not exist");
  call.reply.integer(static_cast<std::int64_t>(key->object().space().dimensions()));
}

void vinfo(Call& call) {
  const auto key = call.read<VectorSet>(call.args.next());
  if (!key) return call.reply.null_array();
  const VectorSetObject& set = key->object();
  const auto field = [&](std::string_view name, std::uint64_t number) {
    call.reply.simple(name);
    call.reply.integer(static_cast<std::int64_t>(number));
  };
  call.reply.map(9);
  call.reply.simple("quant-type");
  call.reply.simple(name_of(set.space().quantization()));
  field("hnsw-m", set.m());
  field("vector-dim", set.space().dimensions());
  field("projection-input-dim", set.projection().inputs());
  field("size", set.size());
  field("max-level", set.graph().top_level());
  field("attributes-count", set.count_with_attributes());
  field("vset-uid", set.uid());
  field("hnsw-max-node-uid", set.insertions());
}

void vismember(Call& call) {
  const auto key = call.read<VectorSet>(call.args.next());
  call.reply.boolean(find(key, call.args.next()).has_value());
}

void vgetattr(Call& call) {
  const auto key = call.read<VectorSet>(call.args.next());
  const std::optional<NodeId> node = find(key, call.args.next());
  if (!node) return call.reply.null();
  reply_with_attributes(call.reply, key->object().graph().element(*node));
}

void reply_with_raw_vector(ReplyWriter& reply, const Space& space, const Element& element) {
  const bool has_range = space.quantization() == Quantization::q8;
  reply.array(has_range ? 4 : 3);
  reply.simple(name_of(space.quantization()));
  reply.bulk(space.stored_vector(element));
  reply.real(element.scale().norm);
  if (has_range) reply.real(element.scale().range);
}

void vemb(Call& call) {
  const std::string_view key_name = call.args.next();
  const std::string_view name = call.args.next();
  bool is_raw = false;
  while (call.args.accept("raw")) is_raw = true;
  if (!call.args.done()) fail("ERR invalid option");

  const auto key = call.read<VectorSet>(key_name);
  const std::optional<NodeId> node = find(key, name);
  if (!node) return call.reply.null();
  const Graph& graph = key->object().graph();
  if (is_raw) return reply_with_raw_vector(call.reply, graph.space(), graph.element(*node));
  call.reply.array(graph.space().dimensions());
  for (const float component : graph.space().decode(graph.element(*node))) call.reply.real(component);
}

void vlinks(Call& call) {
  const std::string_view key_name = call.args.next();
  const std::string_view name = call.args.next();
  const bool with_scores = call.args.accept("withscores");
  if (!call.args.done()) call.fail_arity();

  const auto key = call.read<VectorSet>(key_name);
  const std::optional<NodeId> node = find(key, name);
  if (!node) return call.reply.null();
  const Graph& graph = key->object().graph();
  const Links& links = graph.links(*node);
  call.reply.array(links.level() + 1);
  for (std::size_t layer = links.level() + 1; layer-- > 0;) {
    if (with_scores) {
      call.reply.map(links.in(layer).size());
    } else {
      call.reply.array(links.in(layer).size());
    }
    for (const NodeId neighbour : links.in(layer)) {
      call.reply.bulk(graph.element(neighbour).name());
      if (with_scores) call.reply.real(similarity(graph.distance(*node, neighbour)));
    }
  }
}

// The start of a shuffle of all nodes, which notes only the places that it has disturbed.
void reply_with_distinct_members(ReplyWriter& reply, const Graph& graph, std::size_t count, Random& random) {
  std::unordered_map<std::size_t, std::size_t> moved;
  const auto node_at = [&](std::size_t place) {
    const auto found = moved.find(place);
    return found == moved.end() ? place : found->second;
  };
  reply.array(count);
  for (std::size_t place = 0; place < count; ++place) {
    std::size_t node = place;
    if (count < graph.size()) {
      const std::size_t picked = place + random.below(graph.size() - place);
      node = node_at(picked);
      moved[picked] = node_at(place);
    }
    reply.bulk(graph.element(static_cast<NodeId>(node)).name());
  }
}

void vrandmember(Call& call, Random& random) {
  const std::string_view key_name = call.args.next();
  if (call.args.remaining() > 1) call.fail_arity();
  std::optional<std::int64_t> count;
  if (!call.args.done())
    count = to_integer(call.args.next(), -INT64_MAX, INT64_MAX, "ERR COUNT value is not an integer");
  if (count == 0) return call.reply.array(0);

  const auto key = call.read<VectorSet>(key_name);
  if (!key && count) return call.reply.array(0);
  if (!key) return call.reply.null();
  const Graph& graph = key->object().graph();
  if (count > 0) {
    const std::size_t distinct = std::min(static_cast<std::size_t>(*count), graph.size());
    return reply_with_distinct_members(call.reply, graph, distinct, random);
  }
  if (count) call.reply.array(static_cast<std::size_t>(-*count));
  for (std::int64_t left = -count.value_or(-1); left > 0 && !call.reply.abandoned(); --left)
    call.reply.bulk(graph.element(static_cast<NodeId>(random.below(graph.size()))).name());
}

// "-", "+", "[name" or "(name".
struct Bound {
  Bound(std::string_view word, std::string_view error) {
    const bool has_name = word.size() > 1 && (word[0] == '[' || word[0] == '(');
    if (!has_name && word != "-" && word != "+") fail(error);
    mark = word[0];
    name = word.substr(1);
  }
  bool excludes(std::string_view other) const { return mark == '(' && other == name; }

  char mark;
  std::string_view name;
};

void vrange(Call& call) {
  if (call.args.remaining() > 4) call.fail_arity();
  const Arguments words = call.args.take(3);
  const std::int64_t count = call.args.done() ? -1 : to_integer(call.args.next(), "ERR invalid COUNT value");
  const Bound start(words[1], "ERR invalid start range format");
  const Bound end(words[2], "ERR invalid end range format");
  if (start.mark == '+' || end.mark == '-')
    fail("ERR '-' can only be used as first argument, '+' only as second");

  const auto key = call.read<VectorSet>(words[0]);
  if (!key) return call.reply.array(0);
  const auto placeholder = call.reply.defer();
  std::int64_t taken = 0;
  key->object().walk_names(start.name, [&](std::string_view name) {
    if (start.excludes(name)) return true;
    if (taken == count || (end.mark != '+' && name > end.name) || end.excludes(name)) return false;
    call.reply.bulk(name);
    ++taken;
    return true;
  });
  call.reply.finish_array(placeholder, static_cast<std::size_t>(taken));
}

}  // namespace

void add_vset_read_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::module, AclCategory::none,
            {{.name = "VCARD",
              .run = vcard,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key",
              .summary = "Returns the number of elements in a vector set."},
             {.name = "VDIM",
              .run = vdim,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key",
              .summary = "Returns the number of dimensions that a vector set stores."},
             {.name = "VINFO",
              .run = vinfo,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key",
              .summary = "Returns a vector set's settings and counts."},
             {.name = "VISMEMBER",
              .run = vismember,
              .arity = 3,
              .flags = readonly,
              .keys = {the_key},
              .syntax = "key element",
              .summary = "Says whether an element is in a vector set."},
             {.name = "VGETATTR",
              .run = vgetattr,
              .arity = 3,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key element",
              .summary = "Returns the JSON attributes of a vector set's element."},
             {.name = "VEMB",
              .run = vemb,
              .arity = -3,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key element [RAW]",
              .summary = "Returns the vector of a vector set's element."},
             {.name = "VLINKS",
              .run = vlinks,
              .arity = -3,
              .flags = readonly | fast,
              .keys = {the_key},
              .syntax = "key element [WITHSCORES]",
              .summary = "Returns an element's neighbours in each layer of a vector set's graph."},
             {.name = "VRANDMEMBER",
              .run = with_random(vrandmember),
              .arity = -2,
              .flags = readonly,
              .keys = {the_key},
              .syntax = "key [count]",
              .summary = "Returns random elements of a vector set."},
             {.name = "VRANGE",
              .run = vrange,
              .arity = -4,
              .flags = readonly,
              .keys = {the_key},
              .syntax = "key start end [count]",
              .summary = "Returns the elements of a vector set whose names are in a range."}});
}

}  // namespace aerie

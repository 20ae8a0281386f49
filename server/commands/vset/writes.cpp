#include <optional>

#include "server/commands/vset/common.h"
#include "server/commands/vset/family.h"

// Redis has no keyspace events for these, not even `del` when the last element goes.
namespace aerie {
namespace {

using namespace vset_commands;
using store::vset::Projection;
using store::vset::Quantization;
using store::vset::Space;

struct Addition {
  // The dimensions after REDUCE.
  std::optional<std::size_t> reduced;
  std::vector<float> vector;
  std::string_view name;
  std::optional<std::string_view> attributes;
  Quantization quantization = Quantization::q8;
  std::size_t m = VectorSetObject::default_m;
  std::size_t beam_width = 200;
};

void read_option(ArgumentReader& args, Addition& addition) {
  if (args.accept("ef", 1)) {
    addition.beam_width = to_beam_width(args.next());
  } else if (args.accept("m", 1)) {
    addition.m = static_cast<std::size_t>(
        to_integer(args.next(), VectorSetObject::min_m, VectorSetObject::max_m, "ERR invalid M"));
  } else if (args.accept("setattr", 1)) {
    addition.attributes = args.next();
  } else if (args.accept("noquant")) {
    addition.quantization = Quantization::none;
  } else if (args.accept("q8")) {
    addition.quantization = Quantization::q8;
  } else if (args.accept("bin")) {
    addition.quantization = Quantization::binary;
  } else if (!args.accept("cas")) {  // That one only asks Redis to use a thread.
    fail("ERR invalid option after element");
  }
}

Addition read_addition(Call& call) {
  Addition addition;
  if (call.args.accept("reduce", 2))
    addition.reduced = to_integer(call.args.next(), 1, Space::max_dimensions, invalid_vector);
  addition.vector = read_vector(call.args);
  if (addition.reduced > addition.vector.size()) fail(invalid_vector);
  if (call.args.done()) call.fail_arity();
  addition.name = call.args.next();
  while (!call.args.done()) read_option(call.args, addition);
  return addition;
}

void create(Write<VectorSet>& key, const Addition& addition) {
  const std::size_t given = addition.vector.size();
  if (given * addition.reduced.value_or(0) > Projection::max_weights)
    fail("ERR the projection is too big: the product of its two dimensions can be 16777216 at most");
  key.create().object().configure(Space(addition.quantization, addition.reduced.value_or(given)), addition.m,
                                  addition.reduced ? Projection(given, *addition.reduced) : Projection());
}

void check_agreement(const Addition& addition, const VectorSetObject& set) {
  if (addition.quantization != set.space().quantization())
    fail("ERR asked quantization mismatch with existing vector set");
  if (addition.m != set.m()) fail("ERR asked M value mismatch with existing vector set");
  const std::size_t stored = set.projection() ? addition.reduced.value_or(0) : addition.vector.size();
  if (stored != set.space().dimensions()) fail_dimensions(addition.vector.size(), set);
  if (addition.reduced && !set.projection())
    fail("ERR cannot add projection to existing set without projection");
}

void vadd(Call& call) {
  const std::string_view name = call.args.next();
  Addition addition = read_addition(call);
  auto key = call.write<VectorSet>(name);
  if (call.has_failed()) return;
  if (!key) create(key, addition);
  VectorSetObject& set = key->object();
  check_agreement(addition, set);
  if (set.projection()) addition.vector = project(addition.vector, set);
  call.reply.boolean(set.put(addition.name, addition.vector, addition.attributes, addition.beam_width));
  key.changed(events::unannounced);
}

void vrem(Call& call) {
  auto key = call.write<VectorSet>(call.args.next());
  const bool was_there = key && key->object().erase(call.args.next());
  if (was_there) {
    if (key->object().empty()) key.erase();
    key.changed(events::unannounced);
  }
  call.reply.boolean(was_there);
}

void vsetattr(Call& call) {
  auto key = call.write<VectorSet>(call.args.next());
  const std::string_view name = call.args.next();
  const bool is_there = key && key->object().set_attributes(name, call.args.next());
  if (is_there) key.changed(events::unannounced);
  call.reply.boolean(is_there);
}

}  // namespace

void add_vset_write_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(
      Group::module, AclCategory::none,
      {{.name = "VADD",
        .run = vadd,
        .arity = -5,
        .flags = write | denyoom,
        .keys = {the_key},
        .syntax = "key [REDUCE dim] <FP32 blob | VALUES num value [value ...]> element [CAS] "
                  "[NOQUANT | Q8 | BIN] [EF build-exploration-factor] [SETATTR attributes] [M numlinks]",
        .summary = "Adds an element to a vector set, or replaces its vector."},
       {.name = "VREM",
        .run = vrem,
        .arity = 3,
        .flags = write,
        .keys = {the_key},
        .syntax = "key element",
        .summary = "Removes an element from a vector set."},
       {.name = "VSETATTR",
        .run = vsetattr,
        .arity = 4,
        .flags = write | fast,
        .keys = {the_key},
        .syntax = "key element json",
        .summary = "Sets the JSON attributes of a vector set's element, or removes them."}});
}

}  // namespace aerie

#include <new>
#include <vector>

#include "server/commands/common/probabilistic.h"
#include "server/commands/families.h"
#include "store/types/topk/top_k.h"

namespace aerie {
namespace {

using store::TopK;

constexpr std::string_view missing = "TopK: key does not exist";

void reserve(Call& call) {
  if (call.args.remaining() != 2 && call.args.remaining() != 5) call.fail_arity();
  auto key = call.write(call.args.next());
  if (key) return call.fail_on_return("TopK: key already exists");
  const auto next_size = [&](std::string_view error) {
    return static_cast<std::uint64_t>(to_integer(call.args.next(), 1, UINT32_MAX, error));
  };
  TopK::Shape shape{.k = next_size("TopK: invalid k")};
  if (!call.args.done()) {
    constexpr std::string_view bad_decay = "TopK: invalid decay value. must be '<= 1' & '> 0'";
    shape.width = next_size("TopK: invalid width");
    shape.depth = next_size("TopK: invalid depth");
    shape.decay = to_double(call.args.next(), bad_decay);
    if (shape.decay <= 0 || shape.decay > 1) fail(bad_decay);
  }
  if (!shape.is_valid()) fail("TopK: k may be at most 1000000, the depth 1024, and the counters 4 GB");
  require_memory(call, shape.counter_bytes() + shape.leader_bytes());
  create_object<TopK>(key, shape);
  key.changed(events::unannounced);
  call.reply.ok();
}

// Each item is followed by its increment if `words_per_item` is 2. As in Redis, those before a bad increment
// are added. Each of the rest gets the error.
void add_rest(Call& call, std::size_t words_per_item) {
  auto key = call.write(call.args.next());
  auto& top = object_of<TopK>(key, missing);
  const Arguments words = call.args.rest();
  call.reply.array(words.size() / words_per_item);
  std::string_view error =
      "TopK: increment must be an integer greater or equal to 0                            and smaller or "
      "equal "
      "to 100,000";
  std::size_t done = 0;
  try {
    for (; done < words.size(); done += words_per_item) {
      const std::int64_t increment = words_per_item == 1 ? 1 : parse_integer(words[done + 1]).value_or(-1);
      if (increment < 0 || increment > TopK::max_increment) break;
      call.reply.bulk_or_null(top.add(words[done], static_cast<std::uint32_t>(increment)));
    }
  } catch (const std::bad_alloc&) {
    error = errors::out_of_memory;
  }
  for (std::size_t at = done; at < words.size(); at += words_per_item) call.reply.error(error);
  if (done == 0) return;
  key.changed(events::unannounced);
  if (done < words.size()) call.propagate({}, call.args.all().first(2 + done));
}

void add(Call& call) { add_rest(call, 1); }

void incrby(Call& call) {
  if (call.args.remaining() % 2 == 0) call.fail_arity();
  add_rest(call, 2);
}

void query(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& top = object_of<TopK>(key, missing);
  call.reply.array(call.args.remaining());
  for (const std::string_view item : call.args.rest()) call.reply.boolean(top.is_leader(item));
}

void count(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& top = object_of<TopK>(key, missing);
  call.reply.array(call.args.remaining());
  for (const std::string_view item : call.args.rest()) call.reply.integer(top.estimate(item));
}

void list(Call& call) {
  if (call.args.remaining() > 2) call.fail_arity();
  const std::string_view name = call.args.next();
  const bool with_counts = call.args.accept("withcount");
  if (!call.args.done()) fail("WITHCOUNT keyword expected");
  const auto key = call.read(name);
  const std::vector<TopK::Leader> ranking = object_of<TopK>(key, missing).ranking();
  call.reply.array(ranking.size() * (with_counts ? 2 : 1));
  for (const TopK::Leader& leader : ranking) {
    call.reply.bulk(leader.item());
    if (with_counts) call.reply.integer(leader.count);
  }
}

void info(Call& call) {
  const auto key = call.read(call.args.next());
  const TopK::Shape& shape = object_of<TopK>(key, missing).shape();
  call.reply.map(4);
  reply_info_field(call.reply, "k", shape.k);
  reply_info_field(call.reply, "width", shape.width);
  reply_info_field(call.reply, "depth", shape.depth);
  call.reply.simple("decay");
  call.reply.real(shape.decay);
}

}  // namespace

void add_topk_family(CommandTable& table) {
  using enum CommandFlag;
  const std::vector<KeySpec> reads{first_key(KeyUse::ro_access)};
  const std::vector<KeySpec> writes{first_key(KeyUse::rw_access_update)};
  table.add(Group::module, AclCategory::topk,
            {{.name = "topk.reserve",
              .run = reserve,
              .arity = -3,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key topk [width depth decay]",
              .summary = "Creates a top-k, which keeps the k most frequent items.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "topk.add",
              .run = add,
              .arity = -3,
              .flags = write | denyoom,
              .keys = writes,
              .syntax = "key item [item ...]",
              .summary = "Counts items in a top-k, and returns those that they push out.",
              .acl = AclCategory::write},
             {.name = "topk.incrby",
              .run = incrby,
              .arity = -4,
              .flags = write | denyoom,
              .keys = writes,
              .syntax = "key item increment [item increment ...]",
              .summary = "Adds to the counts of items in a top-k, and returns those that they push out.",
              .acl = AclCategory::write},
             {.name = "topk.query",
              .run = query,
              .arity = -3,
              .flags = readonly,
              .keys = reads,
              .syntax = "key item [item ...]",
              .summary = "Says of each item whether it is among the top k.",
              .acl = AclCategory::read},
             {.name = "topk.count",
              .run = count,
              .arity = -3,
              .flags = readonly,
              .keys = reads,
              .syntax = "key item [item ...]",
              .summary = "Estimates the counts of items in a top-k.",
              .acl = AclCategory::read},
             {.name = "topk.list",
              .run = list,
              .arity = -2,
              .flags = readonly,
              .keys = reads,
              .syntax = "key [WITHCOUNT]",
              .summary = "Returns the top k items, the most frequent first.",
              .acl = AclCategory::read},
             {.name = "topk.info",
              .run = info,
              .arity = 2,
              .flags = readonly,
              .keys = reads,
              .syntax = "key",
              .summary = "Describes a top-k.",
              .acl = AclCategory::read | AclCategory::fast}});
}

}  // namespace aerie

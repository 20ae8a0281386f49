#include <algorithm>
#include <vector>

#include "server/commands/common/probabilistic.h"
#include "server/commands/families.h"
#include "store/types/cms/count_min.h"

namespace aerie {
namespace {

using store::CountMinSketch;
using Shape = CountMinSketch::Shape;

constexpr std::string_view missing = "CMS: key does not exist";
constexpr std::string_view exists = "CMS: key already exists";

void create(Call& call, KeyWriter& key, Shape shape) {
  if (!shape.is_valid()) fail("CMS: invalid init arguments");
  require_memory(call, shape.bytes());
  create_object<CountMinSketch>(key, shape);
  key.changed(events::unannounced);
  call.reply.ok();
}

void initbydim(Call& call) {
  auto key = call.write(call.args.next());
  if (key) return call.fail_on_return(exists);
  const auto next_size = [&](std::string_view error) {
    return static_cast<std::uint64_t>(to_integer(call.args.next(), 1, INT64_MAX, error));
  };
  create(call, key, {next_size("CMS: invalid width"), next_size("CMS: invalid depth")});
}

void initbyprob(Call& call) {
  auto key = call.write(call.args.next());
  if (key) return call.fail_on_return(exists);
  const auto next_share = [&](std::string_view error) {
    const double share = to_double(call.args.next(), error);
    if (share <= 0 || share >= 1) fail(error);
    return share;
  };
  const double error = next_share("CMS: invalid overestimation value");
  const Shape shape = Shape::for_error(error, next_share("CMS: invalid prob value"));
  create(call, key, shape);
  // Another machine's logarithm may round the other way.
  call.propagate({"CMS.INITBYDIM", key.key(), static_cast<std::int64_t>(shape.width),
                  static_cast<std::int64_t>(shape.depth)});
}

void incrby(Call& call) {
  if (call.args.remaining() % 2 == 0) call.fail_arity();
  auto key = call.write(call.args.next());
  auto& sketch = object_of<CountMinSketch>(key, missing);
  const Arguments pairs = call.args.rest();
  const auto increment_at = [&](std::size_t index) {
    const std::int64_t increment = to_integer(pairs[index + 1], "CMS: Cannot parse number");
    if (increment < 0) fail("CMS: Number cannot be negative");
    return static_cast<std::uint64_t>(increment);
  };
  for (std::size_t index = 0; index < pairs.size(); index += 2) increment_at(index);
  call.reply.array(pairs.size() / 2);
  for (std::size_t index = 0; index < pairs.size(); index += 2) {
    const std::uint32_t estimate = sketch.add(pairs[index], increment_at(index));
    if (estimate == CountMinSketch::max_count) {
      call.reply.error("CMS: INCRBY overflow");
    } else {
      call.reply.integer(estimate);
    }
  }
  key.changed(events::unannounced);
}

void query(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& sketch = object_of<CountMinSketch>(key, missing);
  call.reply.array(call.args.remaining());
  for (const std::string_view item : call.args.rest()) call.reply.integer(sketch.estimate(item));
}

// Redis declares only the destination, and COMMAND INFO says the same. But ACL and routing must see the
// sources too.
std::vector<KeyPosition> find_merge_keys(Arguments arguments) {
  std::vector<KeyPosition> keys{{1, KeyUse::rw_update}};
  const std::int64_t count = parse_integer(arguments[2]).value_or(0);
  for (std::size_t index = 3; index < arguments.size() && std::cmp_less(index - 3, count); ++index)
    keys.push_back({index, KeyUse::ro_access});
  return keys;
}

void merge(Call& call) {
  constexpr std::uint64_t max_counters_read = std::uint64_t{1} << 32;
  auto key = call.write(call.args.next());
  auto& target = object_of<CountMinSketch>(key, missing);
  const std::int64_t count = to_integer(call.args.next(), "CMS: invalid numkeys");
  if (count < 1) fail("CMS: Number of keys must be positive");
  const Arguments rest = call.args.rest();
  const auto is_weights = [](std::string_view word) { return is_keyword(word, "weights"); };
  const Arguments names(rest.begin(), std::ranges::find_if(rest, is_weights));
  const bool has_weights = names.size() < rest.size();
  if (std::ssize(names) != count || (has_weights && rest.size() != 2 * names.size() + 1))
    fail(has_weights ? "CMS: wrong number of keys/weights" : "CMS: wrong number of keys");

  std::vector<CountMinSketch::Source> sources;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::int64_t weight =
        has_weights ? to_integer(rest[names.size() + 1 + index], "CMS: invalid weight value") : 1;
    // The object stays where it is after its handle has closed.
    const auto& source = object_of<CountMinSketch>(call.read(names[index]), missing);
    if (source.shape() != target.shape()) fail("CMS: width/depth is not equal");
    sources.push_back({&source, weight});
  }
  if (sources.size() > max_counters_read / target.shape().counters())
    fail("CMS: the sources have more than 4294967296 counters in all");
  if (!target.assign_sum(sources)) fail("CMS: MERGE overflow");
  key.changed(events::unannounced);
  call.reply.ok();
}

void info(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& sketch = object_of<CountMinSketch>(key, missing);
  call.reply.map(3);
  reply_info_field(call.reply, "width", sketch.shape().width);
  reply_info_field(call.reply, "depth", sketch.shape().depth);
  reply_info_field(call.reply, "count", sketch.total());
}

}  // namespace

void add_cms_family(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::module, AclCategory::cms,
            {{.name = "cms.initbydim",
              .run = initbydim,
              .arity = 4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key width depth",
              .summary = "Creates a count-min sketch of a given size.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "cms.initbyprob",
              .run = initbyprob,
              .arity = 4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key error probability",
              .summary = "Creates a count-min sketch of a given accuracy.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "cms.incrby",
              .run = incrby,
              .arity = -4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_access_update)},
              .syntax = "key item increment [item increment ...]",
              .summary = "Adds to the counts of items in a count-min sketch.",
              .acl = AclCategory::write},
             {.name = "cms.query",
              .run = query,
              .arity = -3,
              .flags = readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key item [item ...]",
              .summary = "Estimates the counts of items in a count-min sketch.",
              .acl = AclCategory::read},
             {.name = "cms.merge",
              .run = merge,
              .arity = -4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "destination numkeys source [source ...] [WEIGHTS weight [weight ...]]",
              .summary = "Replaces a count-min sketch's counts with the sum of others.",
              .acl = AclCategory::write,
              .find_keys = find_merge_keys},
             {.name = "cms.info",
              .run = info,
              .arity = 2,
              .flags = readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key",
              .summary = "Describes a count-min sketch.",
              .acl = AclCategory::read | AclCategory::fast}});
}

}  // namespace aerie

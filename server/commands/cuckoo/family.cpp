#include <fmt/core.h>

#include <optional>
#include <string>
#include <vector>

#include "server/commands/common/filters.h"
#include "server/commands/families.h"
#include "store/types/cuckoo/cuckoo_filter.h"

namespace aerie {
namespace {

using store::CuckooFilter;
using store::CuckooHash;
using store::CuckooLayout;
using Added = CuckooFilter::Added;

constexpr std::string_view load_command = "CF.LOADCHUNK";
constexpr std::string_view invalid_position = "Invalid position";

enum class Copies : bool { any, one };

// What a new filter is to be like.
struct Options {
  explicit Options(const Settings& settings)
      : capacity(settings.cf_initial_size),
        bucket_size(settings.cf_bucket_size),
        max_iterations(settings.cf_max_iterations),
        expansion(settings.cf_expansion_factor) {}

  bool has_capacity_for(std::int64_t slots_per_bucket) const {
    return capacity >= 2 * slots_per_bucket && capacity <= CuckooLayout::max_capacity;
  }

  std::int64_t capacity;
  std::int64_t bucket_size;
  std::int64_t max_iterations;
  std::int64_t expansion;
};

CuckooFilter& create(Call& call, KeyWriter& key, const Options& options) {
  const auto layout = CuckooLayout::for_items(
      static_cast<std::uint64_t>(options.capacity), static_cast<std::uint64_t>(options.bucket_size),
      static_cast<std::uint64_t>(options.max_iterations), static_cast<std::uint64_t>(options.expansion));
  return create_filter<CuckooFilter>(call, key, layout, load_command);
}

std::int64_t to_option(std::string_view word, std::string_view name, std::int64_t min, std::int64_t max) {
  const std::optional<std::int64_t> value = parse_integer(word);
  if (!value) fail(fmt::format("Couldn't parse {}", name));
  if (*value < min || *value > max)
    fail(fmt::format("{}: value must be in the range [{}, {}]", name, min, max));
  return *value;
}

void reserve(Call& call) {
  if (call.args.remaining() % 2 == 1) call.fail_arity();
  const std::string_view name = call.args.next();
  Options options(call.settings());
  options.capacity = to_integer(call.args.next(), "Bad capacity");
  while (!call.args.done()) {
    if (call.args.accept("bucketsize")) {
      options.bucket_size = to_option(call.args.next(), "BUCKETSIZE", 1, CuckooLayout::max_bucket_size);
    } else if (call.args.accept("maxiterations")) {
      options.max_iterations =
          to_option(call.args.next(), "MAXITERATIONS", 1, CuckooLayout::max_max_iterations);
    } else if (call.args.accept("expansion")) {
      options.expansion = to_option(call.args.next(), "EXPANSION", 0, CuckooLayout::max_expansion);
    } else {
      fail(errors::syntax);
    }
  }
  if (!options.has_capacity_for(options.bucket_size))
    fail("Capacity must be in the range [2 * BUCKETSIZE, 1073741824]");

  auto key = call.write(name);
  key.require(CuckooFilter::value_type);
  if (key) return call.fail_on_return(filter_exists);
  create(call, key, options);
  call.reply.ok();
}

CuckooFilter& open_to_add(Call& call, KeyWriter& key, const std::optional<Options>& if_missing) {
  if (!key && if_missing) return create(call, key, *if_missing);
  auto& filter = object_of<CuckooFilter>(key, filter_not_found);
  // A replica's own setting must not refuse what its primary has taken.
  if (std::cmp_greater_equal(filter.layout().layers, call.settings().cf_max_expansions) &&
      !call.session.is_from_primary_or_aof())
    fail("Maximum expansions reached");
  return filter;
}

template <Copies copies>
void add(Call& call) {
  auto key = call.write(call.args.next());
  const bool is_new = !key;
  CuckooFilter& filter = open_to_add(call, key, Options(call.settings()));
  const CuckooHash hash(call.args.next());
  if (copies == Copies::one && filter.contains(hash)) return call.reply.boolean(false);
  const Added added = filter.add(hash, allocation_budget(call));
  if (added != Added::yes) fail(added == Added::full ? "Filter is full" : no_memory_to_grow);
  finish_adding(call, key, 1, is_new, 0);
  call.reply.boolean(true);
}

// Nothing for NOCREATE. It leaves the arguments at the first item.
std::optional<Options> read_insert_options(Call& call) {
  const auto next_word = [&] {
    if (call.args.done()) call.fail_arity();
    return call.args.next();
  };
  Options options(call.settings());
  bool may_create = true;
  for (std::string_view word; !is_keyword(word = next_word(), "items");) {
    if (is_keyword(word, "capacity")) {
      options.capacity = to_integer(next_word(), "Bad capacity");
      // A primary has judged it by its own setting.
      if (!options.has_capacity_for(call.session.is_from_primary_or_aof() ? 1 : options.bucket_size))
        fail("Capacity must be in the range [cf-bucket-size * 2, 1073741824]");
    } else if (is_keyword(word, "nocreate")) {
      may_create = false;
    } else {
      fail("Unknown argument received");
    }
  }
  if (call.args.done()) call.fail_arity();
  return may_create ? std::optional(options) : std::nullopt;
}

template <Copies copies>
void insert(Call& call) {
  const std::string_view name = call.args.next();
  const std::optional<Options> if_missing = read_insert_options(call);
  auto key = call.write(name);
  const bool is_new = !key;
  CuckooFilter& filter = open_to_add(call, key, if_missing);
  const Arguments items = call.args.rest();
  call.reply.array(items.size());
  std::int64_t count = 0;
  std::size_t tried = 0;
  for (; tried < items.size(); ++tried) {
    prefetch_ahead(filter, items, tried);
    const CuckooHash hash(items[tried]);
    if (copies == Copies::one && filter.contains(hash)) {
      call.reply.integer(0);
      continue;
    }
    const Added added = filter.add(hash, allocation_budget(call));
    if (added == Added::no_memory) break;
    if (added == Added::yes) ++count;
    if (copies == Copies::any && call.reply.resp3()) {
      call.reply.boolean(added == Added::yes);
    } else {
      call.reply.integer(added == Added::yes ? 1 : -1);
    }
  }
  for (std::size_t left = items.size() - tried; left > 0; --left) call.reply.error(no_memory_to_grow);
  finish_adding(call, key, count, is_new, items.size() - tried);
}

void count(Call& call) {
  const auto key = call.read(call.args.next());
  const auto* filter = find_object<CuckooFilter>(key);
  call.reply.integer(filter ? static_cast<std::int64_t>(filter->count(CuckooHash(call.args.next()))) : 0);
}

void del(Call& call) {
  auto key = call.write(call.args.next());
  if (!find_object<CuckooFilter>(key)) return call.fail_on_return("Not found");
  const bool is_removed = key.value().object<CuckooFilter>().remove(CuckooHash(call.args.next()));
  if (is_removed) key.changed(events::unannounced);
  call.reply.boolean(is_removed);
}

void compact(Call& call) {
  if (call.args.remaining() != 1) call.fail_arity();
  // Redis calls it a read, but it moves fingerprints, after which a replica would differ from its primary.
  if (call.dataset().follows_primary && call.settings().replica_read_only &&
      !call.session.is_from_primary_or_aof())
    fail("READONLY You can't write against a read only replica.");
  auto key = call.write(call.args.next());
  if (!find_object<CuckooFilter>(key)) fail("Cuckoo filter was not found");
  key.value().object<CuckooFilter>().compact();
  key.changed(events::unannounced);
  call.reply.ok();
}

void info(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& filter = object_of<CuckooFilter>(key, filter_not_found);
  const CuckooLayout& layout = filter.layout();
  call.reply.map(8);
  reply_info_field(call.reply, "Size", filter.memory());
  reply_info_field(call.reply, "Number of buckets", layout.buckets);
  reply_info_field(call.reply, "Number of filters", layout.layers);
  reply_info_field(call.reply, "Number of items inserted", layout.items);
  reply_info_field(call.reply, "Number of items deleted", layout.deletes);
  reply_info_field(call.reply, "Bucket size", layout.bucket_size);
  reply_info_field(call.reply, "Expansion rate", layout.expansion);
  reply_info_field(call.reply, "Max iterations", layout.max_iterations);
}

void debug(Call& call) {
  if (call.args.remaining() != 1) call.fail_arity();
  const auto key = call.read(call.args.next());
  const CuckooLayout& layout = object_of<CuckooFilter>(key, filter_not_found).layout();
  call.reply.bulk(
      fmt::format("bktsize:{} buckets:{} items:{} deletes:{} filters:{} max_iterations:{} expansion:{}",
                  layout.bucket_size, layout.buckets, layout.items, layout.deletes, layout.layers,
                  layout.max_iterations, layout.expansion));
}

void scandump(Call& call) {
  const auto key = call.read(call.args.next());
  const std::int64_t iterator = to_count(call.args.next(), invalid_position);
  const auto& filter = object_of<CuckooFilter>(key, filter_not_found);
  // As in Redis, an empty filter has not even a header.
  const bool has_items = filter.layout().items > 0;
  if (has_items && reply_next_chunk(call.reply, filter.arrays(), iterator)) return;
  call.reply.array(2);
  if (has_items && iterator == 0) {
    call.reply.integer(1);
    call.reply.bulk(filter.layout().header());
  } else {
    call.reply.integer(0);
    call.reply.null();
  }
}

void loadchunk(Call& call) {
  auto key = call.write(call.args.next());
  const std::int64_t iterator = to_integer(call.args.next(), 1, INT64_MAX, invalid_position);
  const std::string_view data = call.args.next();
  if (iterator == 1) {
    key.require(CuckooFilter::value_type);
    if (key) fail(filter_exists);
    const std::optional<CuckooLayout> layout = CuckooLayout::from_header(data);
    if (!layout) fail("Invalid header");
    if (!layout->is_valid()) fail("Couldn't create filter!");
    create_filter<CuckooFilter>(call, key, *layout, load_command);
  } else {
    if (load_chunk(object_of<CuckooFilter>(key, filter_not_found).arrays(), iterator, data) !=
        ChunkFit::loaded)
      fail("Couldn't load chunk!");
    key.changed(events::unannounced);
  }
  call.reply.ok();
}

}  // namespace

void add_cuckoo_family(CommandTable& table) {
  using enum CommandFlag;
  const std::vector<KeySpec> reads{first_key(KeyUse::ro_access)};
  const std::vector<KeySpec> writes{first_key(KeyUse::rw_access_update)};
  constexpr std::string_view insert_syntax = "key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]";
  table.add(
      Group::module, AclCategory::cuckoo,
      {{.name = "cf.reserve",
        .run = reserve,
        .arity = -3,
        .flags = write | denyoom,
        .keys = {first_key(KeyUse::rw_insert)},
        .syntax = "key capacity [BUCKETSIZE bucketsize] [MAXITERATIONS maxiterations] [EXPANSION expansion]",
        .summary = "Creates an empty cuckoo filter.",
        .acl = AclCategory::write | AclCategory::fast},
       {.name = "cf.add",
        .run = add<Copies::any>,
        .arity = 3,
        .flags = write | denyoom,
        .keys = writes,
        .syntax = "key item",
        .summary = "Adds an item to a cuckoo filter.",
        .acl = AclCategory::write,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.addnx",
        .run = add<Copies::one>,
        .arity = 3,
        .flags = write | denyoom,
        .keys = writes,
        .syntax = "key item",
        .summary = "Adds an item to a cuckoo filter, unless it may be there.",
        .acl = AclCategory::write,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.insert",
        .run = insert<Copies::any>,
        .arity = -4,
        .flags = write | denyoom,
        .keys = writes,
        .syntax = insert_syntax,
        .summary = "Adds items to a cuckoo filter.",
        .acl = AclCategory::write},
       {.name = "cf.insertnx",
        .run = insert<Copies::one>,
        .arity = -4,
        .flags = write | denyoom,
        .keys = writes,
        .syntax = insert_syntax,
        .summary = "Adds items to a cuckoo filter, except those that may be there.",
        .acl = AclCategory::write},
       {.name = "cf.exists",
        .run = filter_has_one<CuckooFilter>,
        .arity = 3,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key item",
        .summary = "Says whether an item may be in a cuckoo filter.",
        .acl = AclCategory::read,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.mexists",
        .run = filter_has_each<CuckooFilter>,
        .arity = -3,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key item [item ...]",
        .summary = "Says of each item whether it may be in a cuckoo filter.",
        .acl = AclCategory::read,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.count",
        .run = count,
        .arity = 3,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key item",
        .summary = "Estimates how many times an item is in a cuckoo filter.",
        .acl = AclCategory::read,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.del",
        .run = del,
        .arity = 3,
        .flags = write | fast,
        .keys = {first_key(KeyUse::rw_access_remove)},
        .syntax = "key item",
        .summary = "Removes one copy of an item from a cuckoo filter.",
        .acl = AclCategory::write,
        .prefetch = prefetch_filter<CuckooFilter>},
       {.name = "cf.compact",
        .run = compact,
        .arity = -1,
        .flags = readonly | fast | may_replicate,
        .keys = writes,
        .syntax = "key",
        .summary = "Moves a cuckoo filter's items to its older layers, and drops those left empty.",
        .acl = AclCategory::read},
       {.name = "cf.info",
        .run = info,
        .arity = 2,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key",
        .summary = "Describes a cuckoo filter.",
        .acl = AclCategory::read | AclCategory::fast},
       {.name = "cf.debug",
        .run = debug,
        .arity = -1,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key",
        .summary = "Describes a cuckoo filter in one line.",
        .acl = AclCategory::read},
       {.name = "cf.scandump",
        .run = scandump,
        .arity = 3,
        .flags = readonly | fast,
        .keys = reads,
        .syntax = "key iterator",
        .summary = "Returns the next chunk of a cuckoo filter, for CF.LOADCHUNK.",
        .acl = AclCategory::read},
       {.name = "cf.loadchunk",
        .run = loadchunk,
        .arity = 4,
        .flags = write | denyoom,
        .keys = {first_key(KeyUse::rw_update)},
        .syntax = "key iterator data",
        .summary = "Restores a chunk of a cuckoo filter from CF.SCANDUMP.",
        .acl = AclCategory::write}});
}

}  // namespace aerie

#include <fmt/core.h>

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "server/commands/common/filters.h"
#include "server/commands/families.h"
#include "store/types/bloom/bloom_filter.h"

namespace aerie {
namespace {

using store::BloomFilter;
using store::BloomHash;
using store::BloomLayout;
using Added = BloomFilter::Added;

constexpr std::string_view load_command = "BF.LOADCHUNK";
constexpr std::string_view bad_data = "ERR received bad data";

// What a new filter is to be like.
struct Options {
  explicit Options(const Settings& settings)
      : capacity(settings.bf_initial_size),
        error(settings.bf_error_rate),
        expansion(settings.bf_expansion_factor) {}

  std::int64_t capacity;
  double error;
  std::int64_t expansion;
  bool is_nonscaling = false;
};

BloomFilter& create(Call& call, KeyWriter& key, const Options& options) {
  const auto layout = BloomLayout::for_items(
      static_cast<std::uint64_t>(options.capacity), options.error,
      {static_cast<std::uint32_t>(options.expansion), options.expansion > 0 && !options.is_nonscaling});
  if (!layout) fail("ERR the filter would be bigger than 4 GB");
  return create_filter<BloomFilter>(call, key, *layout, load_command);
}

void reserve(Call& call) {
  if (call.args.remaining() > 6) call.fail_arity();
  const std::string_view name = call.args.next();
  Options options(call.settings());
  options.error = to_double(call.args.next(), "ERR bad error rate");
  if (options.error <= 0 || options.error >= 1)
    fail("ERR error rate must be in the range (0.000000, 1.000000)");
  options.capacity = to_integer(call.args.next(), "ERR bad capacity");
  if (options.capacity < 1 || options.capacity > BloomLayout::max_capacity)
    fail("ERR capacity must be in the range [1, 1073741824]");
  bool asks_to_expand = false;
  while (!call.args.done()) {
    if (call.args.accept("nonscaling")) {
      options.is_nonscaling = true;
    } else if (call.args.accept("expansion")) {
      if (call.args.done()) fail("ERR no expansion");
      options.expansion = to_integer(call.args.next(), "ERR bad expansion");
      if (options.expansion < 0 || options.expansion > BloomLayout::max_expansion)
        fail("ERR expansion must be in the range [0, 32768]");
      asks_to_expand = options.expansion > 0;
    } else {
      fail(errors::syntax);
    }
  }
  if (asks_to_expand && options.is_nonscaling) fail("Nonscaling filters cannot expand");

  auto key = call.write(name);
  key.require(BloomFilter::value_type);
  if (key) return call.fail_on_return(filter_exists);
  create(call, key, options);
  call.reply.ok();
}

// False if it is an error.
bool reply_added(ReplyWriter& reply, Added added) {
  switch (added) {
    case Added::yes:
    case Added::was_there: reply.boolean(added == Added::yes); return true;
    case Added::full: reply.error("ERR non scaling filter is full"); break;
    case Added::too_big: reply.error("ERR the filter cannot grow: its next layer would pass a limit"); break;
    case Added::no_memory: reply.error(no_memory_to_grow); break;
  }
  return false;
}

void add(Call& call) {
  auto key = call.write(call.args.next());
  const bool is_new = !key;
  BloomFilter& filter =
      is_new ? create(call, key, Options(call.settings())) : object_of<BloomFilter>(key, filter_not_found);
  const Added added = filter.add(BloomHash(call.args.next()), allocation_budget(call));
  reply_added(call.reply, added);
  finish_adding(call, key, added == Added::yes, is_new, 0);
}

// The rest of the words are items. As in Redis, the reply ends with the first error.
void add_rest(Call& call, std::string_view name, const std::optional<Options>& if_missing) {
  auto key = call.write(name);
  const bool is_new = !key;
  BloomFilter& filter =
      is_new && if_missing ? create(call, key, *if_missing) : object_of<BloomFilter>(key, filter_not_found);
  const Arguments items = call.args.rest();
  const ReplyWriter::Placeholder results = call.reply.defer();
  std::int64_t count = 0;
  std::size_t tried = 0;
  for (; tried < items.size(); ++tried) {
    prefetch_ahead(filter, items, tried);
    const Added added = filter.add(BloomHash(items[tried]), allocation_budget(call));
    if (!reply_added(call.reply, added)) break;
    if (added == Added::yes) ++count;
  }
  call.reply.finish_array(results, std::min(tried + 1, items.size()));
  finish_adding(call, key, count, is_new, items.size() - tried);
}

void madd(Call& call) { add_rest(call, call.args.next(), Options(call.settings())); }

void insert(Call& call) {
  const std::string_view name = call.args.next();
  const auto next_word = [&] {
    if (call.args.done()) call.fail_arity();
    return call.args.next();
  };
  Options options(call.settings());
  bool may_create = true;
  for (std::string_view word; !is_keyword(word = next_word(), "items");) {
    if (is_keyword(word, "capacity")) {
      options.capacity = to_integer(next_word(), 1, BloomLayout::max_capacity, "Bad capacity");
    } else if (is_keyword(word, "error")) {
      options.error = to_double(next_word(), "Bad error rate");
      if (options.error <= 0 || options.error >= 1) fail("Bad error rate");
    } else if (is_keyword(word, "expansion")) {
      options.expansion = to_integer(next_word(), 0, BloomLayout::max_expansion, "Bad expansion");
    } else if (is_keyword(word, "nocreate")) {
      may_create = false;
    } else if (is_keyword(word, "nonscaling")) {
      options.is_nonscaling = true;
    } else {
      fail("Unknown argument received");
    }
  }
  if (call.args.done()) call.fail_arity();
  add_rest(call, name, may_create ? std::optional(options) : std::nullopt);
}

void card(Call& call) {
  const auto key = call.read(call.args.next());
  call.reply.integer(key ? static_cast<std::int64_t>(object_of<BloomFilter>(key, filter_not_found).items())
                         : 0);
}

void info(Call& call) {
  if (call.args.remaining() > 2) call.fail_arity();
  const auto key = call.read(call.args.next());
  const auto& filter = object_of<BloomFilter>(key, filter_not_found);
  const BloomLayout layout = filter.layout();
  std::uint64_t capacity = 0;
  for (const store::BloomLayer& layer : layout.layers) capacity += layer.capacity;
  struct Field {
    std::string_view keyword;
    std::string_view name;
    std::optional<std::uint64_t> value;
  };
  const std::array<Field, 5> all{
      {{"capacity", "Capacity", capacity},
       {"size", "Size", filter.memory()},
       {"filters", "Number of filters", layout.layers.size()},
       {"items", "Number of items inserted", layout.items()},
       {"expansion", "Expansion rate",
        layout.growth.scales ? std::optional<std::uint64_t>(layout.growth.expansion) : std::nullopt}}};

  std::span<const Field> fields = all;
  if (!call.args.done()) {
    while (!fields.empty() && !is_keyword(call.args.peek(), fields[0].keyword)) fields = fields.subspan(1);
    if (fields.empty()) fail("Invalid information value");
    fields = fields.first(1);
  }
  const bool has_names = fields.size() > 1 || call.reply.resp3();
  if (has_names) {
    call.reply.map(fields.size());
  } else {
    call.reply.array(1);
  }
  for (const Field& field : fields) {
    if (has_names) call.reply.simple(field.name);
    if (field.value) {
      call.reply.integer(static_cast<std::int64_t>(*field.value));
    } else {
      call.reply.null();
    }
  }
}

void debug(Call& call) {
  if (call.args.remaining() != 1) call.fail_arity();
  const auto key = call.read(call.args.next());
  const BloomLayout layout = object_of<BloomFilter>(key, filter_not_found).layout();
  call.reply.array(1 + layout.layers.size());
  call.reply.bulk(fmt::format("size:{}", layout.items()));
  for (const store::BloomLayer& layer : layout.layers) {
    call.reply.bulk(fmt::format("bytes:{} bits:{} hashes:{} hashwidth:64 capacity:{} size:{} ratio:{:g}",
                                layer.bytes(), layer.bits, layer.hashes, layer.capacity, layer.items,
                                layer.error));
  }
}

void scandump(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& filter = object_of<BloomFilter>(key, filter_not_found);
  const std::int64_t iterator = to_integer(call.args.next(), "Second argument must be numeric");
  if (reply_next_chunk(call.reply, filter.arrays(), iterator)) return;
  call.reply.array(2);
  call.reply.integer(iterator == 0);
  call.reply.bulk(iterator == 0 ? filter.layout().header() : "");
}

void loadchunk(Call& call) {
  auto key = call.write(call.args.next());
  const std::int64_t iterator = to_integer(call.args.next(), "ERR Second argument must be numeric");
  const std::string_view data = call.args.next();
  if (!key && iterator == 1) {
    const std::optional<BloomLayout> layout = BloomLayout::from_header(data);
    if (!layout) fail(bad_data);
    create_filter<BloomFilter>(call, key, *layout, load_command);
    return call.reply.ok();
  }
  switch (load_chunk(object_of<BloomFilter>(key, filter_not_found).arrays(), iterator, data)) {
    case ChunkFit::before_start: fail(bad_data);
    case ChunkFit::past_end: fail("ERR invalid offset - no link found");
    case ChunkFit::past_layer: fail("ERR invalid chunk - Too big for current filter");
    case ChunkFit::loaded: break;
  }
  key.changed(events::unannounced);
  call.reply.ok();
}

}  // namespace

void add_bloom_family(CommandTable& table) {
  using enum CommandFlag;
  const std::vector<KeySpec> reads{first_key(KeyUse::ro_access)};
  const std::vector<KeySpec> writes{first_key(KeyUse::rw_access_update)};
  table.add(Group::module, AclCategory::bloom,
            {{.name = "bf.reserve",
              .run = reserve,
              .arity = -4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key error_rate capacity [EXPANSION expansion] [NONSCALING]",
              .summary = "Creates an empty Bloom filter.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "bf.add",
              .run = add,
              .arity = 3,
              .flags = write | denyoom,
              .keys = writes,
              .syntax = "key item",
              .summary = "Adds an item to a Bloom filter.",
              .acl = AclCategory::write,
              .prefetch = prefetch_filter<BloomFilter>},
             {.name = "bf.madd",
              .run = madd,
              .arity = -3,
              .flags = write | denyoom,
              .keys = writes,
              .syntax = "key item [item ...]",
              .summary = "Adds items to a Bloom filter.",
              .acl = AclCategory::write,
              .prefetch = prefetch_filter<BloomFilter>},
             {.name = "bf.insert",
              .run = insert,
              .arity = -4,
              .flags = write | denyoom,
              .keys = writes,
              .syntax = "key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] "
                        "ITEMS item [item ...]",
              .summary = "Adds items to a Bloom filter, with options for creating it.",
              .acl = AclCategory::write},
             {.name = "bf.exists",
              .run = filter_has_one<BloomFilter>,
              .arity = 3,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key item",
              .summary = "Says whether an item may be in a Bloom filter.",
              .acl = AclCategory::read,
              .prefetch = prefetch_filter<BloomFilter>},
             {.name = "bf.mexists",
              .run = filter_has_each<BloomFilter>,
              .arity = -3,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key item [item ...]",
              .summary = "Says of each item whether it may be in a Bloom filter.",
              .acl = AclCategory::read,
              .prefetch = prefetch_filter<BloomFilter>},
             {.name = "bf.card",
              .run = card,
              .arity = 2,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key",
              .summary = "Returns the number of items that a Bloom filter took as new.",
              .acl = AclCategory::read | AclCategory::fast},
             {.name = "bf.info",
              .run = info,
              .arity = -2,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]",
              .summary = "Describes a Bloom filter.",
              .acl = AclCategory::read | AclCategory::fast},
             {.name = "bf.debug",
              .run = debug,
              .arity = -1,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key",
              .summary = "Describes each layer of a Bloom filter.",
              .acl = AclCategory::read},
             {.name = "bf.scandump",
              .run = scandump,
              .arity = 3,
              .flags = readonly | fast,
              .keys = reads,
              .syntax = "key iterator",
              .summary = "Returns the next chunk of a Bloom filter, for BF.LOADCHUNK.",
              .acl = AclCategory::read},
             {.name = "bf.loadchunk",
              .run = loadchunk,
              .arity = 4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key iterator data",
              .summary = "Restores a chunk of a Bloom filter from BF.SCANDUMP.",
              .acl = AclCategory::write}});
}

}  // namespace aerie

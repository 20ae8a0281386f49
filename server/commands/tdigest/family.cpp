#include "server/commands/tdigest/family.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "server/commands/common/probabilistic.h"
#include "server/commands/families.h"
#include "store/types/tdigest/t_digest.h"

namespace aerie {
namespace {

using store::TDigest;

constexpr std::string_view wrong_keyword = "ERR T-Digest: wrong keyword";
constexpr std::string_view too_heavy = "ERR T-Digest: overflow detected";

std::int64_t to_compression(std::string_view word) {
  const std::int64_t compression = to_integer(word, "ERR T-Digest: error parsing compression parameter");
  if (compression < 1) fail("ERR T-Digest: compression parameter needs to be a positive integer");
  if (compression > TDigest::max_compression)
    fail("ERR T-Digest: compression parameter may be at most 100000");
  return compression;
}

void create(Call& call) {
  if (call.args.remaining() != 1 && call.args.remaining() != 3) call.fail_arity();
  auto key = call.write(call.args.next());
  key.require(TDigest::value_type);
  if (key) return call.fail_on_return("ERR T-Digest: key already exists");
  std::int64_t compression = 100;
  if (call.args.accept("compression")) compression = to_compression(call.args.next());
  if (!call.args.done()) fail(wrong_keyword);
  create_object<TDigest>(key, compression);
  key.changed(events::unannounced);
  call.reply.ok();
}

void reset(Call& call) {
  auto key = call.write(call.args.next());
  auto& digest = object_of<TDigest>(key, no_such_tdigest);
  digest.init(digest.summary().compression);
  key.changed(events::unannounced);
  call.reply.ok();
}

void add(Call& call) {
  auto key = call.write(call.args.next());
  auto& digest = object_of<TDigest>(key, no_such_tdigest);
  std::vector<double> values;
  values.reserve(call.args.remaining());
  for (const std::string_view word : call.args.rest()) {
    values.push_back(to_double(word, "ERR T-Digest: error parsing val parameter"));
    if (std::isinf(values.back())) fail("ERR T-Digest: val parameter needs to be a finite number");
  }
  if (digest.summary().weight() + static_cast<double>(values.size()) > TDigest::max_weight) fail(too_heavy);
  digest.reserve(values.size());
  for (const double value : values) digest.add({value, 1});
  key.changed(events::unannounced, std::ssize(values));
  call.reply.ok();
}

struct MergeOptions {
  Arguments sources;
  std::optional<std::int64_t> compression;
  bool overrides = false;
};

MergeOptions read_merge_options(Call& call) {
  const std::int64_t count = to_integer(call.args.next(), "ERR T-Digest: error parsing numkeys");
  if (count < 1) fail("ERR T-Digest: numkeys needs to be a positive integer");
  if (std::cmp_greater(count, call.args.remaining())) call.fail_arity();
  MergeOptions options{.sources = call.args.take(static_cast<std::size_t>(count))};
  while (!call.args.done()) {
    if (call.args.accept("compression")) {
      if (call.args.done()) call.fail_arity();
      options.compression = to_compression(call.args.next());
    } else if (call.args.accept("override")) {
      options.overrides = true;
    } else {
      fail(wrong_keyword);
    }
  }
  return options;
}

void merge(Call& call) {
  constexpr std::size_t max_nodes_read = std::size_t{1} << 24;
  auto key = call.write(call.args.next());
  key.require(TDigest::value_type);
  const MergeOptions options = read_merge_options(call);
  const TDigest* const kept = options.overrides ? nullptr : find_object<TDigest>(key);

  // An object stays where it is after its handle has closed.
  std::vector<const TDigest*> parts;
  if (kept) parts.push_back(kept);
  for (const std::string_view name : options.sources)
    parts.push_back(&object_of<TDigest>(call.read(name), no_such_tdigest));
  std::int64_t highest_compression = 0;
  double weight = 0;
  std::size_t nodes = 0;
  for (const TDigest* part : parts) {
    highest_compression = std::max(highest_compression, part->summary().compression);
    weight += part->summary().weight();
    nodes += part->nodes().size();
  }
  if (weight > TDigest::max_weight) fail(too_heavy);
  if (nodes > max_nodes_read) fail("ERR T-Digest: the sources have more than 16777216 nodes in all");

  store::OwnedValue value(TDigest::value_type);
  auto& merged = value.object<TDigest>();
  merged.init(options.compression.value_or(kept ? kept->summary().compression : highest_compression));
  for (const TDigest* part : parts) merged.add_all(part->compressed());
  key.put(std::move(value));
  key.changed(events::unannounced);
  // As in Redis. A replica does the same, since it runs this command too.
  for (const std::string_view name : options.sources) {
    if (name != key.key()) call.write(name).value().object<TDigest>().compress();
  }
  call.reply.ok();
}

void info(Call& call) {
  const auto key = call.read(call.args.next());
  const auto& digest = object_of<TDigest>(key, no_such_tdigest);
  const TDigest::Summary& summary = digest.summary();
  call.reply.map(9);
  reply_info_field(call.reply, "Compression", summary.compression);
  reply_info_field(call.reply, "Capacity", digest.capacity());
  reply_info_field(call.reply, "Merged nodes", summary.centroids);
  reply_info_field(call.reply, "Unmerged nodes", digest.nodes().size() - summary.centroids);
  reply_info_field(call.reply, "Merged weight", static_cast<std::int64_t>(summary.merged_weight));
  reply_info_field(call.reply, "Unmerged weight", static_cast<std::int64_t>(summary.unmerged_weight));
  reply_info_field(call.reply, "Observations", static_cast<std::int64_t>(summary.weight()));
  reply_info_field(call.reply, "Total compressions", summary.compressions);
  reply_info_field(call.reply, "Memory usage", digest.memory());
}

}  // namespace

void add_tdigest_family(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::module, AclCategory::tdigest,
            {{.name = "tdigest.create",
              .run = create,
              .arity = -2,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key [COMPRESSION compression]",
              .summary = "Creates an empty t-digest.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "tdigest.reset",
              .run = reset,
              .arity = 2,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key",
              .summary = "Empties a t-digest.",
              .acl = AclCategory::write | AclCategory::fast},
             {.name = "tdigest.add",
              .run = add,
              .arity = -3,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key value [value ...]",
              .summary = "Adds values to a t-digest.",
              .acl = AclCategory::write},
             {.name = "tdigest.merge",
              .run = merge,
              .arity = -4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update), counted_keys(2, KeyUse::ro_access)},
              .syntax = "destination numkeys source [source ...] [COMPRESSION compression] [OVERRIDE]",
              .summary = "Adds the values of t-digests to another.",
              .acl = AclCategory::write},
             {.name = "tdigest.info",
              .run = info,
              .arity = 2,
              .flags = readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key",
              .summary = "Describes a t-digest.",
              .acl = AclCategory::read | AclCategory::fast}});
  add_tdigest_queries(table);
}

}  // namespace aerie

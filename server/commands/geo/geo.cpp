// The geo commands that deal with single places. A place is a member of a sorted set, scored by its position.
#include <optional>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/geo/common.h"

namespace aerie {
namespace {

namespace geo = store::geo;
using store::SortedSet;

void geoadd(Call& call) {
  const std::string_view key = call.args.next();
  store::ScoreRules rules;
  bool counts_moved = false;
  while (true) {
    if (call.args.accept("nx")) {
      rules.only_new = true;
    } else if (call.args.accept("xx")) {
      rules.only_existing = true;
    } else if (call.args.accept("ch")) {
      counts_moved = true;
    } else {
      break;
    }
  }
  if (call.args.done() || call.args.remaining() % 3 != 0 || (rules.only_new && rules.only_existing))
    fail(errors::syntax);
  std::vector<store::Scored> items(call.args.remaining() / 3);
  for (store::Scored& item : items) {
    item.score = geo::score_of(read_point(call.args));
    item.member = call.args.next();
  }
  auto places = call.write<SortedSet>(key);
  if (call.has_failed()) return;
  const ScoreUpdates updates(places, items, rules);
  call.reply.integer(updates.added + (counts_moved ? updates.moved : 0));
}

void geopos(Call& call) {
  const auto places = call.read<SortedSet>(call.args.next());
  call.reply.array(call.args.remaining());
  for (const std::string_view member : call.args.rest()) {
    const std::optional<geo::Point> point = position_of(places, member);
    if (point) {
      reply_with_point(call.reply, *point);
    } else {
      call.reply.null_array();
    }
  }
}

void geohash(Call& call) {
  const auto places = call.read<SortedSet>(call.args.next());
  call.reply.array(call.args.remaining());
  for (const std::string_view member : call.args.rest()) {
    const std::optional<geo::Point> point = position_of(places, member);
    if (point) {
      call.reply.bulk(geo::geohash_of(*point));
    } else {
      call.reply.null();
    }
  }
}

void geodist(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments members = call.args.take(2);
  if (call.args.remaining() > 1) fail(errors::syntax);
  const double unit = call.args.done() ? 1 : read_unit(call.args);
  const auto places = call.read<SortedSet>(key);
  const std::optional<geo::Point> from = position_of(places, members[0]);
  const std::optional<geo::Point> to = position_of(places, members[1]);
  if (from && to) {
    reply_with_distance(call.reply, geo::distance(*from, *to) / unit);
  } else {
    call.reply.null();
  }
}

}  // namespace

void add_geo_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::geo, AclCategory::geo,
            {
                {.name = "geoadd",
                 .run = geoadd,
                 .arity = -5,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_update)},
                 .syntax = "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]",
                 .summary = "Adds locations to a sorted set, or moves them."},
                {.name = "geopos",
                 .run = geopos,
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key [member [member ...]]",
                 .summary = "Returns locations' longitudes and latitudes.",
                 .prefetch = prefetch_member_scores},
                {.name = "geohash",
                 .run = geohash,
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key [member [member ...]]",
                 .summary = "Returns locations' standard geohashes.",
                 .prefetch = prefetch_member_scores},
                {.name = "geodist",
                 .run = geodist,
                 .arity = -4,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member1 member2 [M | KM | FT | MI]",
                 .summary = "Returns the distance between two locations.",
                 .prefetch = prefetch_member_scores},
            });
}

}  // namespace aerie

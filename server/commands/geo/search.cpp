// The geo commands that find the places in an area.
#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>
#include <vector>

#include "base/double_text.h"
#include "server/commands/common/handler.h"
#include "server/commands/geo/common.h"
#include "store/types/zset/events.h"

namespace aerie {
namespace {

namespace geo = store::geo;
using store::SortedSet;
using Places = Read<SortedSet>;

enum class Center : std::uint8_t { none, point, member, of_polygon };
enum class Shape : std::uint8_t { none, circle, box, polygon };
enum class Order : std::uint8_t { none, nearest_first, farthest_first };

struct Search {
  void read_center(Center kind, Call& call, const Places& places) {
    center = kind;
    if (kind == Center::point) {
      area.center = read_point(call.args);
    } else if (const std::optional<geo::Point> point = position_of(places, call.args.next())) {
      area.center = *point;
    } else if (places) {
      call.fail_on_return("ERR could not decode requested zset member");
    }
  }

  void read_circle(ArgumentReader& args) {
    const double radius = args.next_double("ERR need numeric radius");
    if (radius < 0) fail("ERR radius cannot be negative");
    shape = Shape::circle;
    area.half_width = area.half_height = radius;
    area.unit = read_unit(args);
  }

  void read_box(ArgumentReader& args) {
    const double width = args.next_double("ERR need numeric width");
    const double height = args.next_double("ERR need numeric height");
    if (width < 0 || height < 0) fail("ERR height or width cannot be negative");
    shape = Shape::box;
    area = {.center = area.center,
            .is_box = true,
            .half_width = width / 2,
            .half_height = height / 2,
            .unit = read_unit(args)};
  }

  void read_polygon(ArgumentReader& args) {
    constexpr std::int64_t max_corners = 10'000;
    const std::int64_t corner_count = args.next_integer("ERR invalid number of vertices");
    if (corner_count < 3 || corner_count > static_cast<std::int64_t>(args.remaining() / 2))
      fail("ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
    if (corner_count > max_corners) fail("ERR GEOSEARCH BYPOLYGON can have at most 10000 vertices");
    std::vector<geo::Point> corners;
    while (std::ssize(corners) < corner_count) corners.push_back(read_point(args));
    area = geo::Area::polygon(std::move(corners));
    shape = Shape::polygon;
    center = Center::of_polygon;
  }

  // Each of these three reads one option, and is false if the next word is none of its own.
  bool read_result_option(ArgumentReader& args) {
    if (args.accept("withdist")) {
      with_distance = true;
    } else if (args.accept("withhash")) {
      with_hash = true;
    } else if (args.accept("withcoord")) {
      with_point = true;
    } else if (args.accept("any")) {
      takes_any = true;
    } else if (args.accept("asc")) {
      order = Order::nearest_first;
    } else if (args.accept("desc")) {
      order = Order::farthest_first;
    } else if (args.accept("count", 1)) {
      const std::int64_t number = args.next_integer();
      if (number <= 0) fail("ERR COUNT must be > 0");
      count = static_cast<std::size_t>(number);
    } else {
      return false;
    }
    return true;
  }

  bool read_area_option(Call& call, const Places& places) {
    ArgumentReader& args = call.args;
    if (shape == Shape::polygon) return false;
    if (center == Center::none && shape == Shape::none && args.accept("bypolygon", 2)) {
      read_polygon(args);
    } else if (center != Center::point && args.accept("frommember", 1)) {
      read_center(Center::member, call, places);
    } else if (center != Center::member && args.accept("fromlonlat", 2)) {
      read_center(Center::point, call, places);
    } else if (shape != Shape::box && args.accept("byradius", 2)) {
      read_circle(args);
    } else if (shape != Shape::circle && args.accept("bybox", 3)) {
      read_box(args);
    } else {
      return false;
    }
    return true;
  }

  bool read_destination(ArgumentReader& args) {
    const bool is_distance = args.accept("storedist", 1);
    if (!is_distance && !args.accept("store", 1)) return false;
    destination = args.next();
    stores_distance = is_distance;
    return true;
  }

  std::size_t detail_count() const { return std::size_t{with_distance} + with_hash + with_point; }
  void refuse_details_when_storing(const std::string& subject) const {
    if (destination && detail_count() > 0) {
      fail("ERR " + subject + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
    }
  }

  geo::Area area;
  Center center = Center::none;
  Shape shape = Shape::none;
  Order order = Order::none;
  std::optional<std::size_t> count;
  bool takes_any = false;
  bool with_distance = false;
  bool with_hash = false;
  bool with_point = false;
  std::optional<std::string_view> destination;
  bool stores_distance = false;
};

struct Hit {
  store::Scored item;
  double meters;
  // Equally distant places stay in the order in which they were found.
  std::size_t found_as;
};

// `printed` keeps the text of members that are stored as numbers.
std::vector<Hit> find_hits(const SortedSet& places, const Search& search,
                           std::forward_list<std::string>& printed) {
  const std::size_t enough = search.takes_any ? *search.count : SIZE_MAX;
  std::vector<Hit> hits;
  for (const auto [from, to] : search.area.covering_scores()) {
    if (hits.size() == enough) break;
    places.for_each(
        places.between(store::ScoreCut{from}, store::ScoreCut{to}), false, [&](const store::Scored& item) {
          const std::optional<double> meters = search.area.distance_if_inside(geo::point_of(item.score));
          if (!meters) return true;
          const std::string_view member =
              places.is_printed(item.member) ? printed.emplace_front(item.member) : item.member;
          hits.push_back({{member, item.score}, *meters, hits.size()});
          return hits.size() < enough;
        });
  }
  return hits;
}

void sort_and_trim(std::vector<Hit>& hits, const Search& search) {
  if (search.order == Order::none && (!search.count || search.takes_any)) return;
  const auto is_before = [&](const Hit& a, const Hit& b) {
    if (a.meters == b.meters) return a.found_as < b.found_as;
    return (a.meters < b.meters) != (search.order == Order::farthest_first);
  };
  if (search.count && *search.count < hits.size()) {
    std::ranges::nth_element(hits, hits.begin() + static_cast<std::ptrdiff_t>(*search.count), is_before);
    hits.resize(*search.count);
  }
  std::ranges::sort(hits, is_before);
}

void reply_with_hits(ReplyWriter& reply, const std::vector<Hit>& hits, const Search& search) {
  reply.array(hits.size());
  for (const Hit& hit : hits) {
    if (search.detail_count() > 0) reply.array(1 + search.detail_count());
    reply.bulk(hit.item.member);
    if (search.with_distance) reply_with_distance(reply, hit.meters / search.area.unit);
    if (search.with_hash) reply.integer(static_cast<std::int64_t>(hit.item.score));
    if (search.with_point) reply_with_point(reply, geo::point_of(hit.item.score));
  }
}

// A replica that is Redis knows no polygons.
void propagate_result(Call& call, std::string_view key, std::span<const store::Scored> items) {
  call.propagate({"DEL", key});
  std::vector<DoubleBuffer> scores(items.size());
  std::vector<std::string_view> words;
  for (std::size_t index = 0; index < items.size(); ++index)
    words.insert(words.end(), {format_double(items[index].score, scores[index]), items[index].member});
  if (!words.empty()) call.propagate({"ZADD", key}, words);
}

void run_search(Call& call, const Places& places, const Search& search, Event store_event) {
  if (call.has_failed()) return;
  if (search.takes_any && !search.count) fail("ERR the ANY argument requires COUNT argument");
  std::forward_list<std::string> printed;
  std::vector<Hit> hits = places ? find_hits(*places, search, printed) : std::vector<Hit>();
  sort_and_trim(hits, search);
  if (!search.destination) return reply_with_hits(call.reply, hits, search);
  std::vector<store::Scored> items;
  items.reserve(hits.size());
  for (const Hit& hit : hits) {
    items.push_back(
        {hit.item.member, search.stores_distance ? hit.meters / search.area.unit : hit.item.score});
  }
  std::sort(items.begin(), items.end());
  if (search.shape == Shape::polygon && call.is_propagating())
    propagate_result(call, *search.destination, items);
  store_sorted_set(call, *search.destination, items, store_event);
}

void search_area(Call& call, Search search) {
  ArgumentReader& args = call.args;
  const auto places = call.read<SortedSet>(args.next());
  while (!args.done()) {
    if (search.destination && args.accept("storedist")) {
      search.stores_distance = true;
    } else if (!search.read_result_option(args) && !search.read_area_option(call, places)) {
      fail(errors::syntax);
    }
  }
  search.refuse_details_when_storing("GEOSEARCHSTORE");
  const auto require_one_of = [&](bool is_given, const char* options) {
    if (!is_given)
      fail("ERR exactly one of " + (options + (" can be specified for " + std::string(args.all()[0]))));
  };
  require_one_of(search.center != Center::none, "FROMMEMBER or FROMLONLAT");
  require_one_of(search.shape != Shape::none, "BYRADIUS and BYBOX");
  run_search(call, places, search, events::geosearchstore);
}

void geosearch(Call& call) { search_area(call, {}); }
void geosearchstore(Call& call) { search_area(call, {.destination = call.args.next()}); }

template <Center center, bool may_store>
void georadius(Call& call) {
  ArgumentReader& args = call.args;
  const auto places = call.read<SortedSet>(args.next());
  Search search;
  search.read_center(center, call, places);
  if (places || center == Center::point) {
    search.read_circle(args);
  } else {
    args.take(2);  // With no member to start from, Redis does not check the radius.
  }
  while (!args.done()) {
    if (!search.read_result_option(args) && !(may_store && search.read_destination(args)))
      fail(errors::syntax);
  }
  search.refuse_details_when_storing("STORE option in GEORADIUS");
  run_search(call, places, search, events::georadiusstore);
}

// A key specification finds only the first STORE, while the last is the one that is written to.
template <std::size_t first_option>
std::vector<KeyPosition> radius_keys(Arguments arguments) {
  std::vector<KeyPosition> keys{{1, KeyUse::ro_access}};
  for (std::size_t at = first_option; at + 1 < arguments.size(); ++at) {
    if (is_keyword(arguments[at], "store") || is_keyword(arguments[at], "storedist")) {
      keys.push_back({++at, KeyUse::ow_update});
    }
  }
  return keys;
}

}  // namespace

void add_geo_search_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::geo, AclCategory::geo,
            {
                {.name = "geosearch",
                 .run = geosearch,
                 .arity = -7,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key [FROMMEMBER member | FROMLONLAT longitude latitude] <BYRADIUS radius <M | KM "
                           "| FT | MI> | BYBOX width height <M | KM | FT | MI> | BYPOLYGON count longitude "
                           "latitude [longitude latitude ...]> [ASC | DESC] [COUNT count "
                           "[ANY]] [WITHCOORD] [WITHDIST] [WITHHASH]",
                 .summary = "Finds the locations in a circle, a box or a polygon."},
                {.name = "geosearchstore",
                 .run = geosearchstore,
                 .arity = -8,
                 .flags = write | denyoom,
                 .keys = {first_key(ow_update), key_at(2, ro_access)},
                 .syntax = "destination source [FROMMEMBER member | FROMLONLAT longitude latitude] <BYRADIUS "
                           "radius <M | KM | FT | MI> | BYBOX width height <M | KM | FT | MI> | BYPOLYGON "
                           "count longitude latitude [longitude latitude ...]> [ASC | DESC] "
                           "[COUNT count [ANY]] [STOREDIST]",
                 .summary = "Stores the locations in a circle, a box or a polygon."},
                {.name = "georadius",
                 .run = georadius<Center::point, true>,
                 .arity = -6,
                 .flags = write | denyoom,
                 .keys = {first_key(ro_access), key_after("STORE", 6, ow_update),
                          key_after("STOREDIST", 6, ow_update)},
                 .syntax = "key longitude latitude radius <M | KM | FT | MI> [WITHCOORD] [WITHDIST] "
                           "[WITHHASH] [COUNT count [ANY]] [ASC | DESC] [STORE key | STOREDIST key]",
                 .summary = "Finds or stores the locations near a point.",
                 .find_keys = radius_keys<6>},
                {.name = "georadius_ro",
                 .run = georadius<Center::point, false>,
                 .arity = -6,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key longitude latitude radius <M | KM | FT | MI> [WITHCOORD] [WITHDIST] "
                           "[WITHHASH] [COUNT count [ANY]] [ASC | DESC]",
                 .summary = "Finds the locations near a point."},
                {.name = "georadiusbymember",
                 .run = georadius<Center::member, true>,
                 .arity = -5,
                 .flags = write | denyoom,
                 .keys = {first_key(ro_access), key_after("STORE", 5, ow_update),
                          key_after("STOREDIST", 5, ow_update)},
                 .syntax = "key member radius <M | KM | FT | MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT "
                           "count [ANY]] [ASC | DESC] [STORE key | STOREDIST key]",
                 .summary = "Finds or stores the locations near a member.",
                 .find_keys = radius_keys<5>},
                {.name = "georadiusbymember_ro",
                 .run = georadius<Center::member, false>,
                 .arity = -5,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key member radius <M | KM | FT | MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT "
                           "count [ANY]] [ASC | DESC]",
                 .summary = "Finds the locations near a member."},
            });
}

}  // namespace aerie

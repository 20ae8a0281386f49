#include "server/commands/geo/common.h"

#include <cmath>
#include <string>

namespace aerie {

store::geo::Point read_point(ArgumentReader& args) {
  const store::geo::Point point{.longitude = args.next_double(), .latitude = args.next_double()};
  if (!store::geo::is_on_map(point)) {
    args.reject("ERR invalid longitude,latitude pair " + std::to_string(point.longitude) + "," +
                std::to_string(point.latitude));
    return {};
  }
  return point;
}

double read_unit(ArgumentReader& args) {
  if (args.accept("m")) return 1;
  if (args.accept("km")) return 1000;
  if (args.accept("ft")) return 0.3048;
  if (args.accept("mi")) return 1609.34;
  fail("ERR unsupported unit provided. please use M, KM, FT, MI");
}

std::optional<store::geo::Point> position_of(const Read<store::SortedSet>& places, std::string_view member) {
  const std::optional<double> score = places ? places->score(member) : std::nullopt;
  return score ? std::optional(store::geo::point_of(*score)) : std::nullopt;
}

void reply_with_point(ReplyWriter& reply, store::geo::Point point) {
  reply.array(2);
  reply.real(point.longitude);
  reply.real(point.latitude);
}

void reply_with_distance(ReplyWriter& reply, double distance) {
  constexpr std::size_t decimals = 4;
  std::string text = std::to_string(std::llrint(distance * 10'000));
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  reply.bulk(text.insert(text.size() - decimals, "."));
}

}  // namespace aerie

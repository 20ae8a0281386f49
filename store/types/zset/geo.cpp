#include "store/types/zset/geo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

namespace aerie::store::geo {
namespace {

constexpr int finest_level = 26;
constexpr double earth_radius = 6372797.560856;
constexpr double half_mercator_width = 20037726.37;
constexpr double radians_per_degree = std::numbers::pi / 180;

// The degrees from -limit to limit, cut into 2 ^ level strips.
struct Axis {
  // The limit itself lies in a strip past the last.
  std::uint32_t strip_of(double degrees, int level) const {
    return static_cast<std::uint32_t>((degrees + limit) / (2 * limit) * (1 << level));
  }
  double start_of(std::uint32_t strip, int level) const {
    return -limit + 1.0 * strip / (1 << level) * (2 * limit);
  }
  double middle_of(std::uint32_t strip) const {
    return std::clamp((start_of(strip, finest_level) + start_of(strip + 1, finest_level)) / 2, -limit, limit);
  }

  double limit;
};

constexpr Axis longitudes{180};
constexpr Axis latitudes{85.05112878};
constexpr Axis standard_latitudes{90};

// Masks of alternating runs of 1, 2, 4, 8, 16 and 32 bits.
constexpr std::array<std::uint64_t, 6> runs{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                            0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

std::uint64_t to_even_bits(std::uint64_t bits) {
  for (std::size_t i = runs.size() - 1; i-- > 0;) bits = (bits | bits << (1 << i)) & runs[i];
  return bits;
}

std::uint32_t from_even_bits(std::uint64_t bits) {
  bits &= runs[0];
  for (std::size_t i = 1; i < runs.size(); ++i) bits = (bits | bits >> (1 << (i - 1))) & runs[i];
  return static_cast<std::uint32_t>(bits);
}

std::uint64_t interleave(std::uint32_t column, std::uint32_t row) {
  return to_even_bits(column) << 1 | to_even_bits(row);
}

// ZADD can give a place any score. Those out of range turn out as they do in Redis on x86-64.
std::uint64_t bits_of(double score) {
  if (score >= 0x1p64) return 0;
  if (score >= 0) return static_cast<std::uint64_t>(score);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::max(score, -0x1p63)));
}

double distance_along_meridian(double from, double to) {
  return earth_radius * std::fabs(to * radians_per_degree - from * radians_per_degree);
}

// The strip of one axis that holds an area's center, and the degrees that the area spans there.
class Reach {
 public:
  Reach(Axis axis, double center, double spread, int level)
      : axis_(axis),
        level_(level),
        strip_(axis.strip_of(center, level)),
        low_(center - spread),
        high_(center + spread) {}

  // The strip itself, or with a side of -1 or 1 its neighbour, round the back of the map if need be.
  std::uint32_t strip(int side) const {
    return side == 0 ? strip_ : (strip_ + static_cast<std::uint32_t>(side)) & ((1U << level_) - 1);
  }
  bool passes_neighbours() const { return start_of(strip(1) + 1) < high_ || start_of(strip(-1)) > low_; }
  bool touches(int side) const {
    if (side == 0 || level_ == 1) return true;
    return !(side < 0 ? start_of(strip_) < low_ : start_of(strip_ + 1) > high_);
  }

 private:
  double start_of(std::uint32_t strip) const { return axis_.start_of(strip, level_); }

  Axis axis_;
  int level_;
  std::uint32_t strip_;
  double low_;
  double high_;
};

// A grid whose cells are about as wide as the area. They narrow toward the poles.
int level_for(const Area& area) {
  const double corner = std::sqrt(area.half_width * area.half_width + area.half_height * area.half_height);
  double meters = (area.is_box ? corner : area.half_width) * area.unit;
  if (meters == 0) return finest_level;
  int level = -1;
  for (; meters < half_mercator_width; meters *= 2) ++level;
  const double latitude = std::fabs(area.center.latitude);
  return std::clamp(level - (latitude > 66) - (latitude > 80), 1, finest_level);
}

// East to west, and north to south.
std::pair<Reach, Reach> reach_of(const Area& area, int level) {
  const double height = area.unit * area.half_height / earth_radius / radians_per_degree;
  const double poleward_edge = area.center.latitude + (area.center.latitude < 0 ? -height : height);
  const double width = area.unit * area.half_width / earth_radius /
                       std::cos(poleward_edge * radians_per_degree) / radians_per_degree;
  return {Reach(longitudes, area.center.longitude, width, level),
          Reach(latitudes, area.center.latitude, height, level)};
}

// Two cells by two at most, of the finest grid that allows it.
std::vector<ScoreRange> scores_around(const std::vector<Point>& corners) {
  const auto [west, east] = std::ranges::minmax(corners, {}, &Point::longitude);
  const auto [south, north] = std::ranges::minmax(corners, {}, &Point::latitude);
  for (int level = finest_level;; --level) {
    const std::uint32_t left = longitudes.strip_of(west.longitude, level);
    const std::uint32_t right = longitudes.strip_of(east.longitude, level);
    const std::uint32_t bottom = latitudes.strip_of(south.latitude, level);
    const std::uint32_t top = latitudes.strip_of(north.latitude, level);
    if (right - left > 1 || top - bottom > 1) continue;
    const int shift = 2 * (finest_level - level);
    std::vector<ScoreRange> ranges;
    for (std::uint32_t column = left; column <= right; ++column) {
      for (std::uint32_t row = bottom; row <= top; ++row) {
        const std::uint64_t cell = interleave(column, row);
        ranges.push_back({static_cast<double>(cell << shift), static_cast<double>((cell + 1) << shift)});
      }
    }
    return ranges;
  }
}

// From inside, a line to the east crosses an odd number of sides.
bool is_inside(Point point, const std::vector<Point>& corners) {
  bool inside = false;
  Point from = corners.back();
  for (const Point to : corners) {
    if ((to.latitude > point.latitude) != (from.latitude > point.latitude)) {
      const double part = (point.latitude - to.latitude) / (from.latitude - to.latitude);
      if (point.longitude < to.longitude + part * (from.longitude - to.longitude)) inside = !inside;
    }
    from = to;
  }
  return inside;
}

}  // namespace

// Its center lies above the mean of its corners in space.
Area Area::polygon(std::vector<Point> corners) {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const auto [longitude, latitude] : corners) {
    x += std::cos(latitude * radians_per_degree) * std::cos(longitude * radians_per_degree);
    y += std::cos(latitude * radians_per_degree) * std::sin(longitude * radians_per_degree);
    z += std::sin(latitude * radians_per_degree);
  }
  return {
      .center = {std::atan2(y, x) / radians_per_degree, std::atan2(z, std::hypot(x, y)) / radians_per_degree},
      .corners = std::move(corners)};
}

bool is_on_map(Point point) {
  return std::fabs(point.longitude) <= longitudes.limit && std::fabs(point.latitude) <= latitudes.limit;
}

double score_of(Point point) {
  return static_cast<double>(interleave(longitudes.strip_of(point.longitude, finest_level),
                                        latitudes.strip_of(point.latitude, finest_level)));
}

Point point_of(double score) {
  const std::uint64_t bits = bits_of(score);
  return {longitudes.middle_of(from_even_bits(bits >> 1)), latitudes.middle_of(from_even_bits(bits))};
}

std::string geohash_of(Point point) {
  constexpr std::string_view alphabet = "0123456789bcdefghjkmnpqrstuvwxyz";
  const std::uint64_t bits = interleave(longitudes.strip_of(point.longitude, finest_level),
                                        standard_latitudes.strip_of(point.latitude, finest_level));
  std::string text;
  for (int shift = 2 * finest_level - 5; shift >= 0; shift -= 5)
    text += alphabet[(bits >> shift) % alphabet.size()];
  return text + '0';
}

double distance(Point from, Point to) {
  const double across =
      std::sin((to.longitude * radians_per_degree - from.longitude * radians_per_degree) / 2);
  if (across == 0) return distance_along_meridian(from.latitude, to.latitude);
  const double from_latitude = from.latitude * radians_per_degree;
  const double to_latitude = to.latitude * radians_per_degree;
  const double along = std::sin((to_latitude - from_latitude) / 2);
  const double haversine = along * along + std::cos(from_latitude) * std::cos(to_latitude) * across * across;
  return 2 * earth_radius * std::asin(std::min(std::sqrt(haversine), 1.0));
}

std::vector<ScoreRange> Area::covering_scores() const {
  if (!corners.empty()) return scores_around(corners);
  int level = level_for(*this);
  if (const auto [x, y] = reach_of(*this, level);
      level > 1 && (x.passes_neighbours() || y.passes_neighbours()))
    --level;
  const auto [columns, rows] = reach_of(*this, level);
  const int shift = 2 * (finest_level - level);

  // Steps east and north. Unsorted replies come in this order, as Redis's do.
  constexpr std::array<std::pair<int, int>, 9> sides{
      {{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}};
  std::vector<ScoreRange> ranges;
  for (const auto& [east, north] : sides) {
    if (!columns.touches(east) || !rows.touches(north)) continue;
    const std::uint64_t cell = interleave(columns.strip(east), rows.strip(north));
    const auto from = static_cast<double>(cell << shift);
    if (std::ranges::find(ranges, from, &ScoreRange::from) != ranges.end()) continue;
    ranges.push_back({from, static_cast<double>((cell + 1) << shift)});
  }
  return ranges;
}

std::optional<double> Area::distance_if_inside(Point point) const {
  if (!corners.empty())
    return is_inside(point, corners) ? std::optional(distance(center, point)) : std::nullopt;
  if (!is_box) {
    const double meters = distance(center, point);
    return meters > half_width * unit ? std::nullopt : std::optional(meters);
  }
  if (distance_along_meridian(point.latitude, center.latitude) > half_height * unit) return std::nullopt;
  if (distance(point, {center.longitude, point.latitude}) > half_width * unit) return std::nullopt;
  return distance(center, point);
}

}  // namespace aerie::store::geo

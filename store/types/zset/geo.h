#pragma once

#include <optional>
#include <string>
#include <vector>

// Positions on a spherical Earth as scores of a sorted set. A score is 26 bits of longitude interleaved with
// 26 of latitude, so each cell of a coarser grid is one range of scores. The constants and the order of
// floating-point operations are those that give Redis's digits.
namespace aerie::store::geo {

// In degrees.
struct Point {
  double longitude = 0;
  double latitude = 0;
};

// The map ends where Web Mercator's does, about 5 degrees from the poles.
bool is_on_map(Point point);
// The point must be on the map.
double score_of(Point point);
// The middle of the score's cell. Any score gives some point on the map.
Point point_of(double score);
// The standard 11 characters, of which the last is always "0".
std::string geohash_of(Point point);
// In meters, along a great circle.
double distance(Point from, Point to);

// From `from` up to, but not including, `to`.
struct ScoreRange {
  double from;
  double to;
};

// A circle, a box whose sides follow meridians and parallels, or a polygon whose sides are straight in
// degrees.
struct Area {
  static Area polygon(std::vector<Point> corners);

  // Up to nine cells that do not overlap, but for a polygon the center's first.
  std::vector<ScoreRange> covering_scores() const;
  // In meters from the center.
  std::optional<double> distance_if_inside(Point point) const;

  Point center;
  bool is_box = false;
  // For a circle both are its radius.
  double half_width = 0;
  double half_height = 0;
  // How many meters the sizes count in.
  double unit = 1;
  // Empty but for a polygon.
  std::vector<Point> corners;
};

}  // namespace aerie::store::geo

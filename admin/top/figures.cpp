#include "admin/top/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>

namespace aerie::admin::top {
namespace {

constexpr const char* unknown = "-";

// Each unit is `step` times the one before. The first has no fractions.
std::string with_unit(double amount, double step, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; amount >= 999.5 && unit + 1 != units.end(); ++unit) amount /= step;
  const int decimals = unit == units.begin() || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}{}", amount, decimals, *unit);
}

}  // namespace

std::string count_text(std::optional<double> count) {
  if (!count) return unknown;
  if (*count > 0 && *count < 0.95) return fmt::format("{:.1f}", *count);
  return with_unit(*count, 1000, {"", "k", "M", "G", "T", "P", "E"});
}

std::string bytes_text(std::optional<double> bytes) {
  return bytes ? with_unit(*bytes, 1024, {"B", "K", "M", "G", "T", "P", "E"}) : unknown;
}

std::string time_text(std::optional<double> seconds) {
  return seconds ? with_unit(*seconds * 1e9, 1000, {"ns", "us", "ms", "s"}) : unknown;
}

std::string percent_text(std::optional<double> share) {
  return share ? fmt::format("{:.{}f}%", *share * 100, *share >= 0.9995 ? 0 : 1) : unknown;
}

std::string age_text(std::optional<Seconds> age) {
  if (!age) return unknown;
  const auto in = [&age](Seconds unit, char letter) {
    return fmt::format("{:.0f}{}", std::floor(std::max(*age / unit, 0.0)), letter);
  };
  using namespace std::chrono_literals;
  if (*age < 100s) return in(1s, 's');
  if (*age < 100min) return in(1min, 'm');
  return *age < 48h ? in(1h, 'h') : in(24h, 'd');
}

}  // namespace aerie::admin::top

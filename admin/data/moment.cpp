#include "admin/data/moment.h"

#include <algorithm>
#include <ctime>

#include "base/numbers.h"

namespace aerie::admin {
namespace {

using namespace std::chrono;

// Takes parts from the front of a text. A part that is not there makes all of it invalid.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool accept(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(char mark) { is_valid_ = accept(mark) && is_valid_; }
  int number(std::size_t digits, int max) {
    int value = 0;
    is_valid_ = is_valid_ && leading_digits() >= digits;
    for (; is_valid_ && digits > 0; --digits, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
    is_valid_ = is_valid_ && value <= max;
    return value;
  }
  void skip_digits() { rest_.remove_prefix(leading_digits()); }
  bool at_end() const { return rest_.empty(); }
  bool is_valid() const { return is_valid_ && at_end(); }

 private:
  std::size_t leading_digits() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

  std::string_view rest_;
  bool is_valid_ = true;
};

// How far ahead of UTC, or nothing for local time.
std::optional<minutes> take_zone(Fields& fields) {
  if (fields.at_end()) return std::nullopt;
  if (fields.accept('Z')) return minutes(0);
  const bool is_behind = fields.accept('-');
  if (!is_behind) fields.expect('+');
  minutes offset = hours(fields.number(2, 23));
  if (fields.accept(':') || !fields.at_end()) offset += minutes(fields.number(2, 59));
  return is_behind ? -offset : offset;
}

UnixTime from_local(UnixTime wall_clock) {
  const std::time_t as_if_utc = wall_clock.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&as_if_utc, &parts);
  parts.tm_isdst = -1;
  return UnixTime(seconds(std::mktime(&parts)));
}

}  // namespace

std::optional<UnixTime> parse_moment(std::string_view text) {
  if (const std::optional<std::int64_t> number = parse_integer(text)) {
    const UnixTime time{seconds(*number)};
    if (*number < 0 || time >= sys_days(year(10000) / January / 1)) return std::nullopt;
    return time;
  }
  Fields fields(text);
  const year year_given(fields.number(4, 9999));
  fields.expect('-');
  const int month_given = fields.number(2, 12);
  fields.expect('-');
  const year_month_day date = year_given / month_given / fields.number(2, 31);
  if (!fields.accept(' ')) fields.expect('T');
  seconds time_of_day = hours(fields.number(2, 23));
  fields.expect(':');
  time_of_day += minutes(fields.number(2, 59));
  if (fields.accept(':')) {
    time_of_day += seconds(fields.number(2, 59));
    if (fields.accept('.') || fields.accept(',')) fields.skip_digits();
  }
  const std::optional<minutes> zone = take_zone(fields);
  if (!fields.is_valid() || !date.ok()) return std::nullopt;
  const UnixTime wall_clock = sys_days(date) + time_of_day;
  return zone ? wall_clock - *zone : from_local(wall_clock);
}

}  // namespace aerie::admin

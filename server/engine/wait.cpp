#include "server/engine/wait.h"

#include <cmath>
#include <cstdint>
#include <limits>

namespace aerie {
namespace {

constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();
constexpr std::string_view out_of_range = "ERR timeout is out of range";

std::chrono::milliseconds checked(std::int64_t milliseconds, Time now) {
  if (milliseconds < 0) fail("ERR timeout is negative");
  if (milliseconds > longest - now.time_since_epoch().count()) fail(out_of_range);
  return std::chrono::milliseconds(milliseconds);
}

}  // namespace

std::chrono::milliseconds timeout_in_seconds(std::string_view word, Time now) {
  const long double milliseconds =
      std::ceil(to_long_double(word, "ERR timeout is not a float or out of range") * 1000);
  if (milliseconds > static_cast<long double>(longest)) fail(out_of_range);
  return checked(milliseconds < 0 ? -1 : static_cast<std::int64_t>(milliseconds), now);
}

std::chrono::milliseconds timeout_in_milliseconds(std::string_view word, Time now) {
  return checked(to_integer(word, "ERR timeout is not an integer or out of range"), now);
}

}  // namespace aerie

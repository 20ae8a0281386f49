#include "admin/common/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/hex.h"

namespace aerie::admin {

std::uint64_t Report::count(Severity severity) const {
  return static_cast<std::uint64_t>(std::ranges::count(findings, severity, &Finding::severity));
}

std::string_view name_of(Severity severity) {
  constexpr std::array<std::string_view, 4> names{"problem", "unchecked", "warning", "note"};
  return names[static_cast<std::size_t>(severity)];
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string iso_8601(UnixTime time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  // A damaged file can hold a time that has no date.
  if (gmtime_r(&seconds, &parts) == nullptr) return std::to_string(seconds);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string shown_key(std::string_view key) {
  std::string text;
  for (const char byte : key.substr(0, max_shown_key_size)) {
    if (byte == '\\') {
      text += "\\\\";
    } else if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      text += "\\x" + to_hex(byte);
    }
  }
  return key.size() > max_shown_key_size ? text + "..." : text;
}

}  // namespace aerie::admin

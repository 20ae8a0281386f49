#include "server/config/directive.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/words.h"
#include "server/config/config_error.h"
#include "server/config/setting_row.h"

namespace aerie {

std::vector<ConfigLine> split_config_lines(std::string_view text) {
  std::vector<ConfigLine> lines;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view ending = text.substr(length, text.substr(length).starts_with("\r\n") ? 2 : 1);
    lines.push_back({text.substr(0, length), ending});
    text.remove_prefix(length + ending.size());
  }
  return lines;
}

std::vector<std::string> split_config_line(std::string_view line) {
  // Not only on the first line: joining files carries their byte-order marks along.
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  const std::size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] == '#') return {};
  auto words = protocol::split_words(line);
  if (!words) throw ConfigError("Unbalanced quotes in configuration line");
  return std::move(*words);
}

void throw_mistake(const std::string& message) { throw ConfigError(message); }

std::vector<Directive> parse_directives(std::string_view text, std::string_view source,
                                        const OnMistake& on_mistake) {
  if (text.find('\0') != std::string_view::npos) {
    on_mistake(fmt::format("{}: has zero bytes, as UTF-16 does. Save it as UTF-8", source));
    return {};
  }
  std::vector<Directive> directives;
  std::size_t number = 0;
  for (const ConfigLine& line : split_config_lines(text)) {
    std::string origin = fmt::format("{}:{}", source, ++number);
    try {
      const std::vector<std::string> words = split_config_line(line.text);
      if (!words.empty()) directives.push_back({words[0], {words.begin() + 1, words.end()}, origin});
    } catch (const ConfigError& error) {
      // Only a setting's name is sure not to be a password.
      const std::string_view rest = line.text.substr(line.text.find_first_not_of(" \t"));
      const SettingRow* row = find_setting(rest.substr(0, rest.find_first_of(" \t")));
      on_mistake(row ? fmt::format("{}: {}: {}", origin, row->name, error.what())
                     : fmt::format("{}: {}", origin, error.what()));
    }
  }
  return directives;
}

}  // namespace aerie

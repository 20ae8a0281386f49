#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace aerie {

// One line of redis.conf, or one flag.
struct Directive {
  std::string name;
  std::vector<std::string> words;
  std::string origin;  // for messages, such as "/etc/redis.conf:12"
};

// A line of a configuration file, with its ending (LF, CRLF or CR; none on a last line that lacks one).
struct ConfigLine {
  std::string_view text;
  std::string_view ending;
};

std::vector<ConfigLine> split_config_lines(std::string_view text);

// The words of a line: none for a blank line or a comment. Throws a ConfigError for an open quote.
std::vector<std::string> split_config_line(std::string_view line);

// Told of each mistake, with its place. If it returns, reading goes on after the mistake.
using OnMistake = std::function<void(const std::string& message)>;
[[noreturn]] void throw_mistake(const std::string& message);

// Reads redis.conf syntax. `source` names the text in messages.
std::vector<Directive> parse_directives(std::string_view text, std::string_view source,
                                        const OnMistake& on_mistake = throw_mistake);

}  // namespace aerie

#include "server/config/command_line.h"

#include "base/text.h"
#include "server/config/config_error.h"
#include "server/config/setting_row.h"

namespace aerie {
namespace {

constexpr std::string_view origin = "command line";

// "--name", and also "--name value" in one argument, which compose files often have.
Directive start_flag(std::string_view text) {
  const std::vector<Directive> parsed = parse_directives(text, origin);
  if (parsed.size() != 1) throw ConfigError("command line: a flag must be -- and the name of one setting");
  return {parsed[0].name, parsed[0].words, std::string(origin)};
}

// A flag's first value may itself start with "--", as a password might. But `--save` needs no value.
bool awaits_value(const Directive& flag) {
  const SettingRow* row = find_setting(flag.name);
  return flag.words.empty() && row != nullptr && !row->type.accumulates;
}

bool holds_secret(const Directive& flag) {
  const SettingRow* row = find_setting(flag.name);
  return !flag.words.empty() && row != nullptr && row->is(SettingRow::secret);
}

}  // namespace

CommandLine CommandLine::parse(std::span<const char* const> arguments) {
  CommandLine line;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    const bool is_value = !line.flags.empty() && awaits_value(line.flags.back());
    if (is_value) {
      line.flags.back().words.emplace_back(argument);
    } else if (argument == "--help" || (argument == "-h" && line.flags.empty())) {
      return {.action = Action::print_help};
    } else if (argument == "--version" || (argument == "-v" && line.flags.empty())) {
      return {.action = Action::print_version};
    } else if (argument == "-" && (line.flags.empty() || i + 1 == arguments.size())) {
      line.reads_standard_input = true;
    } else if (argument.starts_with("--")) {
      line.flags.push_back(start_flag(argument.substr(2)));
    } else if (i == 0 && !argument.starts_with('-')) {
      line.file = argument;
    } else if (line.flags.empty()) {
      line.flags.push_back(start_flag(argument));
    } else {
      line.flags.back().words.emplace_back(argument);
    }
    if (!line.flags.empty() && holds_secret(line.flags.back())) line.secrets.push_back(i);
  }
  // Unlike a bare line in a file, a bare `--save` switches snapshots off.
  for (Directive& flag : line.flags) {
    if (flag.words.empty() && is_keyword(flag.name, "save")) flag.words.emplace_back();
  }
  return line;
}

std::string_view usage() {
  return R"(Usage: aerie-server [file] [-] [--setting value ...]

A Redis-compatible key-value server.

  file               read settings from this file, in redis.conf syntax
  -                  read settings from standard input, after the file
  --setting value    any setting of the file; it overrides the file
  -h, --help         print this text
  -v, --version      print the version

Common settings:
  --port 6379                     TCP port, or 0 for none
  --bind 127.0.0.1 -::1           addresses to listen on; with "-", only if it exists
  --unixsocket /run/aerie.sock    also listen on a Unix socket
  --requirepass secret            make clients authenticate
  --maxmemory 2gb                 limit the memory for data
  --dir /var/lib/aerie            working directory
  --logfile aerie.log             log to a file, not to standard output
  --event-backend poll            on Linux: epoll, io_uring, poll or select

redis.conf.example explains the settings. The environment variable AERIE_DEFAULTS
may hold lines in the same syntax, which are read before the file.

Examples:
  aerie-server /etc/redis/redis.conf --loglevel verbose
  aerie-server --port 7000 --maxmemory 500mb --maxmemory-policy allkeys-lru
  echo 'port 7000' | aerie-server -
)";
}

}  // namespace aerie

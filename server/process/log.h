#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

// The process's log, in Redis's line shape: "4242:M 26 Dec 2026 03:17:28.123 * Ready to accept connections".
// A message is always one line: control characters in it are escaped. Any thread may log, and logging never
// throws.
namespace aerie::log {

enum class Level : std::uint8_t { debug, verbose, notice, warning, nothing };
enum class Format : std::uint8_t { legacy, logfmt, json };
enum class Timestamps : std::uint8_t { legacy, iso8601, milliseconds };
enum class Role : char { primary = 'M', replica = 'S' };

// Until these are called, notices and warnings go to standard output.
void set_level(Level level);
void set_role(Role role);
// The other two formats are Valkey's. Syslog gets the bare message in any case.
void set_format(Format format, Timestamps timestamps);

// Appends to `path` from now on, or writes to standard output if it is empty. The file is opened for each
// line, so it can be rotated at any time. Throws std::system_error, changing nothing, if it cannot be opened.
void set_file(const std::string& path);

// Also sends the log to syslog. `facility` is as openlog takes it, such as LOG_LOCAL0.
void enable_syslog(const std::string& ident, int facility);

// For the last words of a process that has crashed: a descriptor to write them to. Safe in a signal handler.
int destination() noexcept;

bool enabled(Level level);
void write(Level level, fmt::string_view format, fmt::format_args args) noexcept;

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, format, fmt::make_format_args(args...));
}

template <typename... Args>
void verbose(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::verbose, format, fmt::make_format_args(args...));
}

template <typename... Args>
void notice(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::notice, format, fmt::make_format_args(args...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, format, fmt::make_format_args(args...));
}

}  // namespace aerie::log

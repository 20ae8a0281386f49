#include "server/process/log.h"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/syslog_sink.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <mutex>

#include "base/hex.h"
#include "eventloop/file_descriptor.h"

namespace aerie::log {
namespace {

using eventloop::FileDescriptor;

// These are plain data, so that a crash handler can read them.
std::atomic<Level> threshold = Level::notice;
std::atomic<Role> current_role = Role::primary;
char file_path[PATH_MAX] = "";

int open_for_appending(const char* path) {
  return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
}

// Our four levels are spdlog's lowest four, in order.
spdlog::level::level_enum to_spdlog(Level level) { return static_cast<spdlog::level::level_enum>(level); }

// A pattern flag that writes what a function gives.
template <auto text_of>
class Flag final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    out.append(text_of(message));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<Flag>(); }
};

std::string role_letter(const spdlog::details::log_msg& /*message*/) {
  return {static_cast<char>(current_role.load())};
}
std::string_view role_name(const spdlog::details::log_msg& /*message*/) {
  return current_role == Role::primary ? "primary" : "replica";
}
std::string_view level_mark(const spdlog::details::log_msg& message) {
  return std::string_view(".-*#").substr(message.level, 1);
}
std::string_view level_name(const spdlog::details::log_msg& message) {
  return std::to_array<std::string_view>({"debug", "verbose", "notice", "warning"}).at(message.level);
}

// For between double quotes. A key need not be UTF-8, as JSON must be, so bytes past ASCII are spelled out.
std::string quoted_message(const spdlog::details::log_msg& message) {
  std::string text;
  for (const char c : message.payload) {
    if (c == '"' || c == '\\') {
      text += {'\\', c};
    } else if (c == '\t') {
      text += "\\t";
    } else if (static_cast<unsigned char>(c) > 0x7f) {
      text += "\\\\x" + to_hex(c);
    } else {
      text += c;
    }
  }
  return text;
}

std::string pattern_of(Format format, Timestamps timestamps) {
  const std::string time = std::to_array({"%d %b %Y %H:%M:%S.%e", "%Y-%m-%dT%H:%M:%S.%e%z", "%E%e"})
                               .at(static_cast<std::size_t>(timestamps));
  if (format == Format::legacy) return "%P:%R " + time + " %L %v";
  if (format == Format::logfmt) return R"(pid=%P role=%W timestamp=")" + time + R"(" level=%N message="%Q")";
  return R"({"pid":%P,"role":"%W","timestamp":")" + time + R"(","level":"%N","message":"%Q"})";
}

// Writes to standard output or to the file at `file_path`.
class LineSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  LineSink() { set_format(Format::legacy, Timestamps::legacy); }

  void set_format(Format format, Timestamps timestamps) {
    auto formatter = std::make_unique<spdlog::pattern_formatter>();
    formatter->add_flag<Flag<role_letter>>('R').add_flag<Flag<role_name>>('W').add_flag<Flag<quoted_message>>(
        'Q');
    formatter->add_flag<Flag<level_mark>>('L').add_flag<Flag<level_name>>('N');
    formatter->set_pattern(pattern_of(format, timestamps));
    set_formatter(std::move(formatter));
  }

  void set_file(const std::string& path) {
    FileDescriptor file;
    if (!path.empty()) {
      file.reset(
          eventloop::checked(open_for_appending(path.c_str()), ("Can't open the log file " + path).c_str()));
    }
    const std::lock_guard lock(mutex_);
    file_ = std::move(file);
    file_path[path.copy(file_path, sizeof file_path - 1)] = '\0';
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    if (file_) {
      // With no descriptor to spare, or the folder gone, the line goes to the file that was opened last.
      if (const int reopened = open_for_appending(file_path); reopened >= 0) file_.reset(reopened);
    }
    std::string_view rest(line.data(), line.size());
    while (!rest.empty()) {
      const ssize_t written = ::write(file_ ? file_.get() : STDOUT_FILENO, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return;
      if (written > 0) rest.remove_prefix(written);
    }
  }
  void flush_() override {}

  FileDescriptor file_;
};

struct Output {
  Output() {
    logger.set_level(spdlog::level::trace);
    all->add_sink(lines);
  }

  std::shared_ptr<LineSink> lines = std::make_shared<LineSink>();
  std::shared_ptr<spdlog::sinks::dist_sink_mt> all = std::make_shared<spdlog::sinks::dist_sink_mt>();
  spdlog::logger logger{"aerie", all};
};

// Never destroyed: a helper thread may still be logging while the process exits.
Output& output() {
  static Output& instance = *new Output;
  return instance;
}

std::string escape_control_characters(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\n') {
      escaped += "\\n";
    } else if (c == '\r') {
      escaped += "\\r";
    } else if (const auto byte = static_cast<unsigned char>(c); (byte < ' ' && c != '\t') || byte == 0x7f) {
      escaped += "\\x" + to_hex(c);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

void set_level(Level level) { threshold = level; }
void set_role(Role role) { current_role = role; }
void set_format(Format format, Timestamps timestamps) { output().lines->set_format(format, timestamps); }
void set_file(const std::string& path) { output().lines->set_file(path); }

void enable_syslog(const std::string& ident, int facility) {
  output().all->set_sinks({output().lines});  // An earlier syslog sink closes the connection as it goes.
  output().all->add_sink(
      std::make_shared<spdlog::sinks::syslog_sink_mt>(ident, LOG_PID | LOG_NDELAY, facility, false));
}

int destination() noexcept {
  const int file = file_path[0] == '\0' ? -1 : open_for_appending(file_path);
  return file >= 0 ? file : STDOUT_FILENO;
}

bool enabled(Level level) {
  return level >= threshold.load(std::memory_order_relaxed) && level != Level::nothing;
}

void write(Level level, fmt::string_view format, fmt::format_args args) noexcept {
  if (!enabled(level)) return;
  const int saved_errno = errno;
  try {
    const std::string message = escape_control_characters(fmt::vformat(format, args));
    output().logger.log(to_spdlog(level), spdlog::string_view_t(message));
  } catch (const std::exception&) {
    // Out of memory. Losing the line is better than failing whatever it describes.
  }
  errno = saved_errno;
}

}  // namespace aerie::log

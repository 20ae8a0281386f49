#include "admin/config/check_config.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "admin/common/acl_lines.h"
#include "admin/common/offline_server.h"
#include "admin/config/tls_checks.h"
#include "eventloop/backend.h"
#include "protocol/words.h"
#include "server/acl/user_files.h"
#include "server/command/renaming.h"
#include "server/config/command_line.h"
#include "server/config/config.h"
#include "server/config/config_file.h"
#include "server/persistence/disk.h"

namespace aerie::admin {
namespace {

using protocol::quote_if_needed;

template <class Step>
void report_failure_of(Report& report, const char* topic, Step step) {
  try {
    step();
  } catch (const ConfigError& error) {
    report.add(Severity::problem, topic, error.what());
  }
}

void check_users(const Settings& settings, const CommandTable& commands, Report& report) {
  if (!settings.aclfile.empty() && !settings.user.empty())
    report.add(Severity::problem, "acl", "there are both an aclfile and user lines: keep only one of them");
  Settings one_user = settings;
  for (const std::vector<std::string>& words : settings.user) {
    one_user.user = {words};
    report_failure_of(report, "acl", [&] { configured_users({commands, one_user}); });
  }
  if (settings.aclfile.empty()) return;
  report_failure_of(report, "acl", [&] {
    const std::string text = config_file::read(settings.aclfile);
    for (const AclLineError& error : acl_line_errors(text, {commands, settings})) {
      report.add(Severity::problem, "acl",
                 fmt::format("{}:{}: {}", quote_if_needed(settings.aclfile), error.line, error.cause));
    }
  });
}

// Each of these gives the reason why the user who runs this could not use the path, or null.

const char* why_inaccessible(const std::string& path, int mode) {
  return access(path.c_str(), mode) == 0 ? nullptr : std::strerror(errno);
}

// For a file that may be absent.
const char* why_not_a_file(const std::string& path, int mode) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return errno == ENOENT ? nullptr : std::strerror(errno);
  return S_ISDIR(status.st_mode) ? std::strerror(EISDIR) : why_inaccessible(path, mode);
}

const char* why_folder_unwritable(const std::string& path) {
  return why_inaccessible(path + '/', W_OK | X_OK);
}

const char* why_file_unwritable(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return why_folder_unwritable(folder_of(path));
  return why_not_a_file(path, W_OK);
}

// The server removes a socket that is there already.
const char* why_socket_unusable(const std::string& path) {
  if (path.size() >= sizeof(sockaddr_un::sun_path)) return "the path is too long for a socket";
  if (struct stat status{}; lstat(path.c_str(), &status) == 0 && !S_ISSOCK(status.st_mode))
    return "a file that is not a socket is in the way";
  return why_folder_unwritable(folder_of(path));
}

void add_path_finding(Report& report, Severity severity, std::string_view setting, const std::string& path,
                      const char* cause) {
  if (cause == nullptr) return;
  report.add(severity, "paths",
             fmt::format("{} {} cannot be used: {}", setting, quote_if_needed(path), cause));
}

// Files that root has copied in are the usual cause.
void check_aof_folder(const Settings& settings, Report& report) {
  const std::string folder = std::filesystem::path(settings.dir) / settings.appenddirname;
  if (access(folder.c_str(), F_OK) != 0) return;
  add_path_finding(report, Severity::problem, "appenddirname", folder, why_folder_unwritable(folder));
  std::error_code not_listable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, not_listable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(settings.appendfilename + '.')) continue;
    const bool is_written = name.ends_with(".incr.aof") || name.ends_with(".lock");
    if (!is_written && !name.ends_with(".base.rdb") && !name.ends_with(".base.aof") &&
        !name.ends_with(".manifest"))
      continue;
    add_path_finding(report, Severity::problem, "the AOF's file", entry.path(),
                     why_not_a_file(entry.path(), is_written ? R_OK | W_OK : R_OK));
  }
}

void check_paths(const Settings& settings, Report& report) {
  const auto check = [&](Severity severity, std::string_view setting, const std::string& path, auto why) {
    if (!path.empty()) add_path_finding(report, severity, setting, path, why(path));
  };
  check(Severity::problem, "logfile", settings.logfile, why_file_unwritable);
  check(Severity::problem, "unixsocket", settings.unixsocket, why_socket_unusable);
  check(Severity::warning, "pidfile", settings.pidfile, why_file_unwritable);
  if (settings.appendonly || !settings.save.empty())
    check(Severity::problem, "dir", settings.dir, why_folder_unwritable);
  // Beside an AOF, the snapshot is not loaded.
  const std::string manifest = settings.appenddirname + '/' + settings.appendfilename + ".manifest";
  const bool has_aof = settings.appendonly && (access(manifest.c_str(), F_OK) == 0 ||
                                               access(settings.appendfilename.c_str(), F_OK) == 0);
  check(has_aof ? Severity::warning : Severity::problem, "dbfilename", settings.dbfilename,
        [](const std::string& path) { return why_not_a_file(path, R_OK); });
  if (settings.appendonly) check_aof_folder(settings, report);
}

void check_network(const Settings& settings, Report& report) {
  if (settings.port == 0 && settings.tls_port == 0 && settings.unixsocket.empty())
    report.add(Severity::problem, "settings", "there is no port, tls-port or unixsocket to listen on");
  if (settings.port != 0 && settings.port == settings.tls_port)
    report.add(Severity::problem, "settings", fmt::format("port and tls-port are both {}", settings.port));
  const int http_port = settings.metrics_port;
  if (http_port != 0 && (http_port == settings.port || http_port == settings.tls_port))
    report.add(Severity::problem, "settings",
               fmt::format("metrics-port is {}, which clients use", http_port));
  try {
    eventloop::make_backend(settings.event_backend);
  } catch (const std::exception& error) {
    report.add(Severity::problem, "settings", fmt::format("event-backend: {}", error.what()));
  }
}

}  // namespace

Report check_config(const CheckConfigOptions& options) {
  std::vector<const char*> arguments;
  for (const std::string& argument : options.server_arguments) arguments.push_back(argument.c_str());
  const CommandLine command_line = CommandLine::parse(arguments);
  if (command_line.action != CommandLine::Action::serve)
    throw ConfigError("check-config takes only a file and settings");

  Report report;
  Config config;
  for (const std::string& mistake : config.check(command_line))
    report.add(Severity::problem, "settings", mistake);
  for (const std::string& warning : config.warnings()) report.add(Severity::warning, "settings", warning);
  for (const std::string& note : config.notes()) report.add(Severity::note, "settings", note);

  const Settings& settings = config.settings();
  OfflineServer server;
  for (const CommandRename& rename : settings.rename_command)
    report_failure_of(report, "settings", [&] { rename_commands(server.commands(), {&rename, 1}); });
  check_network(settings, report);
  check_paths(settings, report);
  check_users(settings, server.commands(), report);
  check_tls(config, report);
  const std::uint64_t problems = report.count(Severity::problem);
  report.summary =
      problems == 0 ? "The configuration is fine." : "Found " + counted(problems, "problem") + '.';
  return report;
}

}  // namespace aerie::admin

#include "admin/config/check_config.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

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

// Why the user who runs this could not write the file, or null.
const char* why_unwritable(const std::string& path) {
  if (access(path.c_str(), W_OK) == 0) return nullptr;
  if (errno == ENOENT && access((folder_of(path) + '/').c_str(), W_OK) == 0) return nullptr;
  return std::strerror(errno);
}

void check_paths(const Settings& settings, Report& report) {
  const auto check = [&](Severity severity, std::string_view name, const std::string& path) {
    if (const char* cause = path.empty() ? nullptr : why_unwritable(path)) {
      report.add(severity, "paths",
                 fmt::format("{} {} cannot be written: {}", name, quote_if_needed(path), cause));
    }
  };
  check(Severity::problem, "logfile", settings.logfile);
  check(Severity::problem, "unixsocket", settings.unixsocket);
  check(Severity::warning, "pidfile", settings.pidfile);
  if (settings.appendonly || !settings.save.empty()) check(Severity::problem, "dir", settings.dir);
}

void check_network(const Settings& settings, Report& report) {
  if (settings.port == 0 && settings.tls_port == 0 && settings.unixsocket.empty())
    report.add(Severity::problem, "settings", "there is no port, tls-port or unixsocket to listen on");
  if (settings.port != 0 && settings.port == settings.tls_port)
    report.add(Severity::problem, "settings", fmt::format("port and tls-port are both {}", settings.port));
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

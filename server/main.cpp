#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <exception>
#include <iostream>
#include <new>
#include <optional>

#include "server/config/command_line.h"
#include "server/config/config.h"
#include "server/config/version.h"
#include "server/config/warnings.h"
#include "server/process/crash_report.h"
#include "server/process/daemon.h"
#include "server/process/log.h"
#include "server/process/resources.h"
#include "server/server.h"
#include "store/memory/upkeep.h"

namespace aerie {
namespace {

// Launchers take the number after the first `v=` for Redis's version.
std::string version_line() {
  return fmt::format("Aerie server v={0} aerie_version={1} redis_version={0}\n", redis_version,
                     AERIE_VERSION);
}

void set_up_logging(Config& config) {
  const Settings& settings = config.settings();
  const auto apply = [&settings] {
    log::set_level(static_cast<log::Level>(settings.loglevel));
    log::set_format(static_cast<log::Format>(settings.log_format),
                    static_cast<log::Timestamps>(settings.log_timestamp_format));
    enable_crash_report(settings.crash_log_enabled);
  };
  apply();
  config.on_change({"loglevel", "log-format", "log-timestamp-format", "crash-log-enabled"}, apply);
  log::set_file(settings.logfile);
  if (settings.syslog_enabled) log::enable_syslog(settings.syslog_ident, settings.syslog_facility);
}

void serve(Config& config) {
  const Settings& settings = config.settings();
  // Under systemd the process that it started must stay.
  const bool is_daemon =
      settings.daemonize && (settings.supervised == Supervised::no || !SystemdNotifier::is_expected());
  if (is_daemon) daemonize();
  log::notice("Aerie {} is starting, pid {}", AERIE_VERSION, getpid());
  for (const std::string& note : config.notes()) log::notice("{}", note);
  for (const std::string& warning : config.warnings()) log::warning("WARNING: {}", warning);
  config.on_change({"maxmemory"}, [&settings] {
    if (const auto warning = maxmemory_warning(settings.maxmemory, SystemLimits::read()))
      log::warning("WARNING: {}", *warning);
  });
  if (!settings.huge_pages) disable_huge_pages();

  Server server(config);
  {
    std::optional<PidFile> pid_file;
    if (is_daemon || !settings.pidfile.empty())
      pid_file.emplace(settings.pidfile.empty() ? "/var/run/redis.pid" : settings.pidfile);
    server.run();
  }
  log::warning("Aerie has stopped");
#ifndef AERIE_SANITIZE
  // Freeing millions of keys one by one would take seconds. The sanitizers' build does it, to find leaks.
  std::_Exit(EXIT_SUCCESS);
#endif
}

int run(std::span<char* const> arguments) {
  Config config;
  try {
    const CommandLine command_line = CommandLine::parse(arguments);
    if (command_line.action != CommandLine::Action::serve) {
      const bool wants_help = command_line.action == CommandLine::Action::print_help;
      std::cout << (wants_help ? std::string(usage()) : version_line());
      return EXIT_SUCCESS;
    }
    // Anyone on the machine can read them with ps.
    for (const std::size_t index : command_line.secrets)
      std::memset(arguments[index], 0, std::strlen(arguments[index]));
    config.load(command_line);
    set_up_logging(config);
  } catch (const std::exception& error) {
    std::cerr << "aerie-server: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
  try {
    serve(config);
  } catch (const std::runtime_error& error) {
    log::warning("Cannot go on: {}", error.what());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace aerie

int main(int argc, char** argv) {
  std::set_new_handler([] {
    if (!aerie::store::heap::spend_reserve()) throw std::bad_alloc();
  });
  return aerie::run({argv + 1, argv + argc});
}

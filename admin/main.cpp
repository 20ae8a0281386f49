#include <algorithm>
#include <csignal>
#include <cstring>
#include <exception>
#include <iostream>

#include "admin/common/output.h"
#include "admin/data/data_files.h"
#include "admin/invocation.h"
#include "server/process/log.h"

namespace aerie::admin {
namespace {

enum class ExitCode : int { fine = 0, problems = 1, cannot_run = 2 };

Report carry_out(const Invocation& invocation) try {
  if (const auto* options = std::get_if<CheckConfigOptions>(&invocation)) return check_config(*options);
  if (const auto* options = std::get_if<CheckDataOptions>(&invocation)) return check_data(*options);
  if (const auto* options = std::get_if<RepairOptions>(&invocation)) return repair(*options);
  if (const auto* options = std::get_if<RestoreOptions>(&invocation)) return restore(*options);
  return preflight(std::get<PreflightOptions>(invocation));
} catch (const DataFiles::DamagedManifest& error) {
  Report report{.summary = "The manifest is damaged, and must be mended by hand."};
  report.add(Severity::problem, "damage", error.what());
  return report;
}

ExitCode run(const std::vector<std::string>& arguments, bool wants_json) try {
  const Invocation invocation = parse_invocation(arguments);
  if (const auto* help = std::get_if<HelpText>(&invocation)) {
    std::cout << help->text;
    return ExitCode::fine;
  }
  if (const auto* options = std::get_if<TopOptions>(&invocation)) {
    if (wants_json) throw std::runtime_error("top has no JSON");
    run_top(*options);
    return std::cout.flush() ? ExitCode::fine : ExitCode::cannot_run;
  }
  const Report report = carry_out(invocation);
  std::cout << (wants_json ? as_json(report) : as_text(report)) << std::flush;
  // A script must not take a report that was cut short for a good one.
  if (!std::cout) return ExitCode::cannot_run;
  return report.is_fine() ? ExitCode::fine : ExitCode::problems;
} catch (const std::exception& error) {
  if (wants_json) std::cout << failure_as_json(error.what());
  std::cerr << failure_as_text(error.what());
  return ExitCode::cannot_run;
}

}  // namespace
}  // namespace aerie::admin

int main(int argc, char** argv) {
  // OpenSSL writes to sockets with write().
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // The server's parts would log to standard output, which is the report's.
  aerie::log::set_level(aerie::log::Level::nothing);
  std::vector<std::string> arguments(argv + 1, argv + argc);
  // A URL may hold a password, which anyone on the machine could read with ps.
  for (char* argument : std::span(argv + 1, argv + argc)) {
    if (std::strstr(argument, "://") != nullptr) std::memset(argument, 0, std::strlen(argument));
  }
  const bool wants_json = std::erase(arguments, "--json") > 0;
  return static_cast<int>(aerie::admin::run(arguments, wants_json));
}

#pragma once

#include <span>
#include <string>
#include <variant>

#include "admin/config/check_config.h"
#include "admin/data/check_data.h"
#include "admin/data/repair.h"
#include "admin/data/restore.h"
#include "admin/preflight/preflight.h"
#include "admin/top/top.h"

// aerie-admin's command line becomes an Invocation. Each subcommand is a function from its options to a
// Report, and throws a std::runtime_error if it cannot run. main.cpp prints the one or the other. Only
// top writes its own output.
namespace aerie::admin {

// What --help or --version prints.
struct HelpText {
  std::string text;
};

using Invocation = std::variant<HelpText, CheckConfigOptions, CheckDataOptions, RepairOptions, RestoreOptions,
                                PreflightOptions, TopOptions>;

// `arguments` is argv without the program's name and without --json. Throws a std::runtime_error, which
// repeats no word that may hold a password.
Invocation parse_invocation(std::span<const std::string> arguments);

}  // namespace aerie::admin

#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/config/directive.h"

namespace aerie {

// aerie-server [file] [-] [--setting value ...]
struct CommandLine {
  enum class Action { serve, print_help, print_version };

  // `arguments` is argv without the program's name. Throws a ConfigError.
  static CommandLine parse(std::span<const char* const> arguments);

  Action action = Action::serve;
  std::string file;  // empty: none
  bool reads_standard_input = false;
  std::vector<Directive> flags;
  // The numbers of the arguments that may hold a password.
  std::vector<std::size_t> secrets;
};

// The text of --help.
std::string_view usage();

}  // namespace aerie

#pragma once

#include <array>
#include <string_view>

namespace aerie {

// Aerie loads no modules. It has the types of these, and lists them as Redis does, since clients look there.
struct BuiltInModule {
  std::string_view name;
  int version;
  // What a `loadmodule` line calls it.
  std::string_view file;
};

inline constexpr std::array built_in_modules{BuiltInModule{"ReJSON", 80800, "rejson.so"},
                                             BuiltInModule{"bf", 80800, "redisbloom.so"},
                                             BuiltInModule{"vectorset", 1, ""}};

// For the name of a command in Group::module.
constexpr std::string_view module_of(std::string_view command) {
  if (command.starts_with("json.")) return "ReJSON";
  return command.starts_with('V') ? "vectorset" : "bf";
}

}  // namespace aerie

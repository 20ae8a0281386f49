#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "server/command/command.h"

namespace aerie {

// What DEBUG can do. To clients it is one command, so these are not rows of the table.
struct DebugAction {
  static constexpr std::size_t any_number = SIZE_MAX;

  std::string_view name;
  // Finds `call.args` just past the name.
  Handler run;
  // Of the words after the name.
  std::size_t minimum = 0;
  std::size_t maximum = minimum;
  std::string_view syntax;
  std::string_view summary;
};

// Any family may add its own.
struct DebugActions {
  void add(std::initializer_list<DebugAction> actions) { all.insert(all.end(), actions); }

  std::vector<DebugAction> all;
};

}  // namespace aerie

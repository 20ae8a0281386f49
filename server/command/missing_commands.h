#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"

namespace aerie {

// What an error adds about an unknown command of a module that is left out. Empty for any other.
inline std::string_view missing_module_note(std::string_view name) {
  if (is_keyword(name.substr(0, 3), "ft.") || is_keyword(name.substr(0, 4), "_ft."))
    return ": Aerie does not have search yet";
  return is_keyword(name.substr(0, 3), "ts.") ? ": Aerie does not have time series yet" : "";
}

// Whether Redis has a command of this lower-case name that Aerie lacks, or only refuses. Settings may name
// them.
inline bool is_of_redis_alone(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>({"module", "pfdebug", "pfselftest"});
  return std::ranges::count(names, name) > 0 || !missing_module_note(name).empty();
}

// The same for an ACL category.
inline bool is_category_of_redis_alone(std::string_view name) {
  return name == "search" || name == "timeseries";
}

// The same for Valkey, by full name.
inline bool is_of_valkey_alone(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"client|import-source", "cluster|migrateslots", "cluster|getslotmigrations",
       "cluster|cancelslotmigrations", "cluster|flushslot"});
  return std::ranges::count(names, name) > 0;
}

}  // namespace aerie

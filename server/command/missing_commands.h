#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace aerie {

// Whether Redis has a command of this lower-case name that Aerie lacks, or only refuses. Settings may name
// them.
inline bool is_of_redis_alone(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>({"module", "pfdebug", "pfselftest"});
  return std::ranges::count(names, name) > 0;
}

// The same for Valkey, by full name.
inline bool is_of_valkey_alone(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"client|import-source", "cluster|migrateslots", "cluster|getslotmigrations",
       "cluster|cancelslotmigrations", "cluster|flushslot"});
  return std::ranges::count(names, name) > 0;
}

}  // namespace aerie

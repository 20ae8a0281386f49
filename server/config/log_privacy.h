#pragma once

#include <string_view>

#include "server/config/settings.h"

// What `hide-user-data-from-log` leaves of a text that may hold keys or values.
namespace aerie {

inline std::string_view word_for_log(std::string_view word, const Settings& settings) {
  return settings.hide_user_data_from_log ? "(redacted)" : word;
}

// Errors quote their arguments, and a script may put anything in one.
inline std::string_view error_for_log(std::string_view error, const Settings& settings) {
  if (!settings.hide_user_data_from_log) return error;
  const std::string_view code = error.substr(0, error.find(' '));
  return code == "ERR" || code == "WRONGTYPE" || code == "OOM" ? code : "(redacted)";
}

}  // namespace aerie

#pragma once

#include <string>
#include <string_view>

#include "admin/common/report.h"

namespace aerie::admin {

// No byte of a key, a path or a peer's error can break a line of the text, or make the JSON invalid.
std::string as_text(const Report& report);
std::string as_json(const Report& report);

// For a subcommand that could not run.
std::string failure_as_text(std::string_view cause);
std::string failure_as_json(std::string_view cause);

}  // namespace aerie::admin

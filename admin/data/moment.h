#pragma once

#include <optional>
#include <string_view>

#include "admin/common/report.h"

namespace aerie::admin {

// Unix time in seconds, or ISO 8601 as 2026-03-01T09:30[:00[.000]][Z|+01:00|+0100|+01], where a space may
// stand for the T. A time with no zone is local, and a fraction of a second is dropped. Gives nothing for any
// other text, or for a year after 9999, as Unix time in milliseconds would be.
std::optional<UnixTime> parse_moment(std::string_view text);

}  // namespace aerie::admin

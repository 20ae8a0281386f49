#pragma once

#include <optional>
#include <string_view>

#include "server/metrics/sources.h"

namespace aerie::metrics {

// Why clients should not be sent here now. It starts with the code of the error that they would get.
std::optional<std::string_view> why_not_ready(const Sources& from);

}  // namespace aerie::metrics

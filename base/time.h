#pragma once

#include <chrono>
#include <optional>

namespace aerie {

// A moment on the wall clock, as expiry times are kept. Something that expires at a moment is still there
// during that millisecond.
using Time = std::chrono::sys_time<std::chrono::milliseconds>;
using Expiry = std::optional<Time>;

}  // namespace aerie

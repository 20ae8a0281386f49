#pragma once

#include <string_view>

namespace aerie {

// What the server tells clients that it is: they switch features on by it.
inline constexpr std::string_view redis_version = "8.8.0";
inline constexpr int redis_version_number = 0x080800;

}  // namespace aerie

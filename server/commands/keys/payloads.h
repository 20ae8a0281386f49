#pragma once

#include <string_view>

namespace aerie {

inline constexpr std::string_view unsealed_payload_error = "ERR DUMP payload version or checksum are wrong";

}  // namespace aerie

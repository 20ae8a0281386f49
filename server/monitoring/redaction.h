#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "server/engine/gates.h"

namespace aerie {

// A word of a request as SLOWLOG and MONITOR may show it: "(redacted)" if it might be a password, even in a
// request that is malformed.
std::string_view shown_word(const Request& request, std::size_t index);

// The start of a key, in quotes and as printable ASCII, for a line of text.
std::string quoted_key(std::string_view key);

}  // namespace aerie

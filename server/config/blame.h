#pragma once

#include <string>
#include <string_view>

#include "server/config/directive.h"

namespace aerie {

// The message for a directive that is refused: where it stands, its words, the cause and any hint. It leaves
// out whatever may be a password.
std::string blame(const Directive& directive, std::string_view cause);

}  // namespace aerie

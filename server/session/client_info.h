#pragma once

#include <string>

#include "base/clock.h"
#include "server/session/session.h"

namespace aerie {

// The `flags` of CLIENT LIST.
std::string flag_letters(const Session& session);
// A line of CLIENT LIST, without its end.
std::string describe_client(const Session& session, const Clock& clock);

}  // namespace aerie

#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "server/command/arguments.h"

namespace aerie {

class Access;
class Call;
class Clock;
class Session;

// A test that CLIENT LIST and CLIENT KILL put clients to. It lasts as long as the command's words.
using ClientFilter = std::function<bool(const Session&)>;

ClientFilter by_address(std::string_view address);
// Reads the rest of the request. `skips_caller` is the default of SKIPME.
std::vector<ClientFilter> read_client_filters(Call& call, const Access& access, const Clock& clock,
                                              bool skips_caller);
bool is_client_filter(std::string_view word);

}  // namespace aerie

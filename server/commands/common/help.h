#pragma once

#include <cstddef>
#include <string_view>

namespace aerie {

class Call;

// The parts of a HELP reply.
void begin_help(Call& call, std::size_t subcommands);
void add_to_help(Call& call, std::string_view name, std::string_view syntax, std::string_view summary);

// With the error that points to HELP.
[[noreturn]] void fail_subcommand(const Call& call);

}  // namespace aerie

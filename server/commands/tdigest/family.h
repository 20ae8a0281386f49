#pragma once

#include <string_view>

// family.cpp has the commands that build a t-digest, and queries.cpp those that estimate from it.
namespace aerie {

class CommandTable;

inline constexpr std::string_view no_such_tdigest = "ERR T-Digest: key does not exist";

void add_tdigest_queries(CommandTable& table);

}  // namespace aerie

#pragma once

// What the commands of scripts and of functions share.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "server/commands/common/handler.h"
#include "server/scripting/scripting.h"

namespace aerie {

// The number of keys, which must not be more than the words that follow it.
inline std::size_t next_key_count(Call& call, std::string_view not_integer) {
  const std::int64_t count = to_integer(call.args.next(), not_integer);
  if (count < 0) fail("ERR Number of keys can't be negative");
  if (std::cmp_greater(count, call.args.remaining()))
    fail("ERR Number of keys can't be greater than number of args");
  return static_cast<std::size_t>(count);
}

// Completes the row of a command that runs a script, or of its read-only form.
inline CommandRow script_call_row(const Scripting& scripting, CommandRow row) {
  using enum CommandFlag;
  const bool is_read_only = row.name.ends_with("_ro");
  row.arity = -3;
  row.flags = noscript | stale | skip_monitor | no_mandatory_keys | (is_read_only ? readonly : may_replicate);
  row.keys = {counted_keys(2, is_read_only ? KeyUse::ro_access : KeyUse::rw_access_update)};
  row.find_flags = std::bind_front(&Scripting::flags_of, &scripting);
  return row;
}

}  // namespace aerie

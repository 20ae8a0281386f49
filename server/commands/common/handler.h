#pragma once

// What every file of commands includes.
#include <concepts>
#include <cstdint>
#include <string_view>

#include "server/command/command_table.h"
#include "server/engine/call.h"

namespace aerie {

// Tips for clients of a cluster, which a command goes to every part of.
inline constexpr std::string_view on_all_nodes = "request_policy:all_nodes response_policy:all_succeeded";
inline constexpr std::string_view on_all_shards = "request_policy:all_shards response_policy:all_succeeded";

// These reply with a name and its value.
void reply_field(ReplyWriter& reply, std::string_view name, std::integral auto number) {
  reply.bulk(name);
  reply.integer(static_cast<std::int64_t>(number));
}
inline void reply_field(ReplyWriter& reply, std::string_view name, std::string_view text) {
  reply.bulk(name);
  reply.bulk(text);
}

// Fails unless it is the number of a database.
int to_database(const Call& call, std::string_view word);

// The row of a HELP subcommand, whose reply is made from the other subcommands' rows.
CommandRow help_row();

// A row's `prefetch` for a command that reads through a packed value.
bool prefetch_packed(const store::Value& value, Arguments arguments, int round);

}  // namespace aerie

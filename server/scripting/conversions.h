// Between Lua values and RESP, by Redis's rules.
#pragma once

#include <string_view>

#include "base/double_text.h"
#include "protocol/reply_writer.h"
#include "server/scripting/lua_stack.h"

namespace aerie {

// Pushes {err = message}.
void push_error_table(lua_State* lua, std::string_view message);
// The same, for an error that the statistics have seen, and must not count again if the script returns it.
void push_counted_error_table(lua_State* lua, std::string_view message);
// Whether the table at the positive index `table` came from push_counted_error_table.
bool is_counted_error(lua_State* lua, int table);

// Pushes the value of one whole reply. May raise a Lua error.
void push_reply(lua_State* lua, std::string_view resp);

// Writes the value on top of the stack, and pops it. Runs no script code and raises nothing.
// `resp3_booleans` says that the script chose RESP3, where true and false are not 1 and null.
// Returns whether the reply is, or holds, an error that was counted before; the writer's listener skips
// those.
bool write_reply(lua_State* lua, protocol::ReplyWriter& reply, bool resp3_booleans);

// The text of a number that a script passes to a command: all its digits, and no exponent if it is whole and
// at most 2 ^ 62 in size.
std::string_view format_argument(lua_Number number, DoubleBuffer& buffer);

}  // namespace aerie

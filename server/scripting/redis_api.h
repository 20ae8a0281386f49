// The `redis` table that scripts see.
#pragma once

#include <span>
#include <string>
#include <string_view>

struct lua_State;

namespace aerie {

// The server, as a running script needs it. Nothing here may throw, since Lua's frames lie beneath.
class ScriptHost {
 public:
  using Words = std::span<const std::string_view>;
  enum class Permission { granted, denied, unknown_command, wrong_arity };

  // Runs a command. The reply is in RESP, and lasts until the next one.
  virtual std::string_view execute(Words words) = 0;
  virtual Permission permission(Words words) = 0;
  virtual void set_resp3(bool resp3) = 0;
  virtual void set_propagation(bool to_aof, bool to_replicas) = 0;
  // The error to end the running script with, or nothing. Other clients may be served meanwhile.
  virtual std::string_view watch() = 0;

 protected:
  ~ScriptHost() = default;
};

// Each adds its part to the table on top of the stack.
void add_logging_api(lua_State* lua);  // With the version: all that a library may use while it loads.
void add_command_api(lua_State* lua, ScriptHost& host);
void add_eval_only_api(lua_State* lua);

// Raises {err = message}.
[[noreturn]] void raise_error_table(lua_State* lua, std::string_view message);

constexpr std::size_t sha1_hex_length = 40;

}  // namespace aerie

#include "server/scripting/redis_api.h"

#include <array>
#include <vector>

#include "base/digest.h"
#include "server/config/version.h"
#include "server/process/log.h"
#include "server/scripting/conversions.h"

namespace aerie {
namespace {

enum Propagation { to_aof = 1, to_replicas = 2, to_both = to_aof | to_replicas };

// The command that a script passes on the Lua stack. Its strings are not copied.
class StackCommand {
 public:
  explicit StackCommand(lua_State* lua) {
    const auto count = static_cast<std::size_t>(lua_gettop(lua));
    if (count == 0) error_ = "ERR Please specify at least one argument for this redis lib call";
    std::string_view* words = few_words_.data();
    DoubleBuffer* digits = few_digits_.data();
    if (count > few) {
      many_words_.resize(count);
      many_digits_.resize(count);
      words = many_words_.data();
      digits = many_digits_.data();
    }
    words_ = {words, count};
    for (int i = 0; i < static_cast<int>(count); ++i) {
      switch (lua_type(lua, i + 1)) {
        case LUA_TSTRING: words[i] = to_text(lua, i + 1); break;
        case LUA_TNUMBER: words[i] = format_argument(lua_tonumber(lua, i + 1), digits[i]); break;
        default: error_ = "ERR Lua redis lib command arguments must be strings or integers";
      }
    }
  }
  StackCommand(const StackCommand&) = delete;
  StackCommand& operator=(const StackCommand&) = delete;

  std::string_view error() const { return error_; }
  ScriptHost::Words words() const { return words_; }

 private:
  static constexpr std::size_t few = 8;

  std::array<std::string_view, few> few_words_;
  std::array<DoubleBuffer, few> few_digits_;
  std::vector<std::string_view> many_words_;
  std::vector<DoubleBuffer> many_digits_;
  ScriptHost::Words words_;
  std::string_view error_;
};

ScriptHost& host_of(lua_State* lua) { return upvalue_as<ScriptHost>(lua, 1); }

// Pushes the command's reply, and returns whether it is a success.
bool push_command_result(lua_State* lua) {
  const StackCommand command(lua);
  if (!command.error().empty()) {
    push_error_table(lua, command.error());
    return false;
  }
  const std::string_view reply = host_of(lua).execute(command.words());
  push_reply(lua, reply);
  return !reply.starts_with('-');
}

int call(lua_State* lua) {
  if (!push_command_result(lua)) raise_top(lua);
  return 1;
}

int pcall(lua_State* lua) {
  push_command_result(lua);
  return 1;
}

int acl_check_cmd(lua_State* lua) {
  const StackCommand command(lua);
  if (!command.error().empty()) raise_error_table(lua, command.error());
  using enum ScriptHost::Permission;
  const ScriptHost::Permission permission = host_of(lua).permission(command.words());
  if (permission == unknown_command)
    raise_error_table(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
  if (permission == wrong_arity) raise_error_table(lua, "ERR Wrong number of args for redis.acl_check_cmd()");
  lua_pushboolean(lua, permission == granted);
  return 1;
}

std::int64_t first_integer(lua_State* lua) { return truncate_number(lua_tonumber(lua, 1)); }

int setresp(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_error_table(lua, "ERR redis.setresp() requires one argument.");
  const std::int64_t version = first_integer(lua);
  if (version != 2 && version != 3) raise_error_table(lua, "ERR RESP version must be 2 or 3.");
  host_of(lua).set_resp3(version == 3);
  return 0;
}

int set_repl(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_error_table(lua, "ERR redis.set_repl() requires one argument.");
  const std::int64_t targets = first_integer(lua);
  if ((targets & ~to_both) != 0) {
    raise_error_table(lua,
                      "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
  }
  host_of(lua).set_propagation((targets & to_aof) != 0, (targets & to_replicas) != 0);
  return 0;
}

int sha1hex(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_error_table(lua, "ERR wrong number of arguments");
  push_text(lua, sha1_hex(to_text(lua, 1)));
  return 1;
}

// Pushes an error table if the arguments are anything else.
bool has_one_string(lua_State* lua) {
  if (lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING) return true;
  push_error_table(lua, "ERR wrong number or type of arguments");
  return false;
}

// The first of several words is the error's code. A lone word is its message.
int error_reply(lua_State* lua) {
  if (!has_one_string(lua)) return 1;
  std::string_view text = lua_tostring(lua, 1);
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  push_error_table(lua, std::string(text.find(' ') == std::string_view::npos ? "ERR " : "").append(text));
  return 1;
}

int status_reply(lua_State* lua) {
  if (!has_one_string(lua)) return 1;
  lua_createtable(lua, 0, 1);
  lua_pushvalue(lua, 1);
  lua_setfield(lua, -2, "ok");
  return 1;
}

int write_log(lua_State* lua) {
  const int arguments = lua_gettop(lua);
  if (arguments < 2) raise_error_table(lua, "ERR redis.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0) raise_error_table(lua, "ERR First argument must be a number (log level).");
  const std::int64_t number = first_integer(lua);
  if (number < 0 || number > static_cast<int>(log::Level::warning))
    raise_error_table(lua, "ERR Invalid log level.");
  const auto level = static_cast<log::Level>(number);
  if (!log::enabled(level)) return 0;

  constexpr std::size_t longest_message = 16 << 10;
  std::string message;
  for (int i = 2; i <= arguments && message.size() < longest_message; ++i) {
    if (lua_isstring(lua, i) == 0) continue;
    message.append(i > 2 ? " " : "").append(to_text(lua, i).substr(0, longest_message));
  }
  log::write(level, "{}", fmt::make_format_args(message));
  return 0;
}

template <bool Value>
int return_boolean(lua_State* lua) {
  lua_pushboolean(lua, Value);
  return 1;
}

void set_number(lua_State* lua, const char* name, int value) {
  lua_pushinteger(lua, value);
  lua_setfield(lua, -2, name);
}

}  // namespace

void add_logging_api(lua_State* lua) {
  set_function(lua, "log", catch_bad_alloc<write_log>);
  set_number(lua, "LOG_DEBUG", static_cast<int>(log::Level::debug));
  set_number(lua, "LOG_VERBOSE", static_cast<int>(log::Level::verbose));
  set_number(lua, "LOG_NOTICE", static_cast<int>(log::Level::notice));
  set_number(lua, "LOG_WARNING", static_cast<int>(log::Level::warning));
  set_number(lua, "REDIS_VERSION_NUM", redis_version_number);
  push_text(lua, redis_version);
  lua_setfield(lua, -2, "REDIS_VERSION");
}

void add_command_api(lua_State* lua, ScriptHost& host) {
  for (const luaL_Reg& function : {luaL_Reg{"call", catch_bad_alloc<call>},
                                   {"pcall", catch_bad_alloc<pcall>},
                                   {"acl_check_cmd", catch_bad_alloc<acl_check_cmd>},
                                   {"setresp", setresp},
                                   {"set_repl", set_repl}}) {
    lua_pushlightuserdata(lua, &host);
    lua_pushcclosure(lua, function.func, 1);
    lua_setfield(lua, -2, function.name);
  }
  set_function(lua, "sha1hex", catch_bad_alloc<sha1hex>);
  set_function(lua, "error_reply", catch_bad_alloc<error_reply>);
  set_function(lua, "status_reply", status_reply);
  set_number(lua, "REPL_NONE", 0);
  set_number(lua, "REPL_AOF", to_aof);
  set_number(lua, "REPL_REPLICA", to_replicas);
  set_number(lua, "REPL_SLAVE", to_replicas);
  set_number(lua, "REPL_ALL", to_both);
}

// Effects are always what is replicated, and no debugger is ever attached.
void add_eval_only_api(lua_State* lua) {
  set_function(lua, "replicate_commands", return_boolean<true>);
  set_function(lua, "breakpoint", return_boolean<false>);
  set_function(lua, "debug", [](lua_State*) { return 0; });
}

void raise_error_table(lua_State* lua, std::string_view message) {
  push_error_table(lua, message);
  raise_top(lua);
}

}  // namespace aerie

#include "server/scripting/conversions.h"

#include <algorithm>
#include <array>

#include "protocol/reply_reader.h"
#include "server/command/errors.h"

namespace aerie {
namespace {

using protocol::ReplyToken;
using protocol::ReplyType;

constexpr std::string_view counted_mark = "ignore_error_stats_update";

// A few tables that each hold the next one twice make an endless reply.
constexpr std::int64_t max_reply_elements = std::int64_t{1} << 27;

// Replaces the value on top of the stack by {name = value}.
void wrap_in_table(lua_State* lua, std::string_view name) {
  lua_createtable(lua, 0, 1);
  push_text(lua, name);
  lua_pushvalue(lua, -3);
  lua_rawset(lua, -3);
  lua_replace(lua, -2);
}

void push_next(lua_State* lua, protocol::ReplyReader& reader);

void push_aggregate(lua_State* lua, protocol::ReplyReader& reader, const ReplyToken& header) {
  luaL_checkstack(lua, 6, "reply is nested too deeply");
  const auto count = static_cast<int>(header.integer);
  if (header.type != ReplyType::map && header.type != ReplyType::set) {
    lua_createtable(lua, count, 0);
    for (int i = 1; i <= count; ++i) {
      push_next(lua, reader);
      lua_rawseti(lua, -2, i);
    }
    return;
  }
  // Not sized ahead: the order of pairs() depends on how a table grew.
  lua_newtable(lua);
  for (int i = 0; i < count; ++i) {
    push_next(lua, reader);
    if (header.type == ReplyType::map) {
      push_next(lua, reader);
    } else {
      lua_pushboolean(lua, 1);
    }
    lua_rawset(lua, -3);
  }
  wrap_in_table(lua, header.type == ReplyType::map ? "map" : "set");
}

void push_next(lua_State* lua, protocol::ReplyReader& reader) {
  ReplyToken token;
  if (reader.next(token) != protocol::ReadStatus::ok) raise_at_caller(lua, "the command gave no whole reply");
  switch (token.type) {
    case ReplyType::integer: return lua_pushnumber(lua, static_cast<lua_Number>(token.integer));
    case ReplyType::bulk: return push_text(lua, token.text);
    case ReplyType::error: return push_counted_error_table(lua, token.text);
    case ReplyType::null: return lua_pushnil(lua);
    case ReplyType::null_bulk:
    case ReplyType::null_array: return lua_pushboolean(lua, 0);
    case ReplyType::boolean: return lua_pushboolean(lua, static_cast<int>(token.integer));
    case ReplyType::real: lua_pushnumber(lua, token.real); return wrap_in_table(lua, "double");
    case ReplyType::simple: push_text(lua, token.text); return wrap_in_table(lua, "ok");
    case ReplyType::big_number: push_text(lua, token.text); return wrap_in_table(lua, "big_number");
    case ReplyType::verbatim:
      lua_newtable(lua);
      push_text(lua, token.text);
      lua_setfield(lua, -2, "string");
      push_text(lua, token.format);
      lua_setfield(lua, -2, "format");
      return wrap_in_table(lua, "verbatim_string");
    case ReplyType::attribute: reader.skip(token.elements()); return push_next(lua, reader);
    case ReplyType::array:
    case ReplyType::push:
    case ReplyType::map:
    case ReplyType::set: return push_aggregate(lua, reader, token);
  }
}

class ValueWriter {
 public:
  ValueWriter(lua_State* lua, protocol::ReplyWriter& reply, bool resp3_booleans)
      : lua_(lua), reply_(reply), resp3_booleans_(resp3_booleans) {}

  bool wrote_counted_error() const { return wrote_counted_error_; }

  // Writes the value on top of the stack, and pops it.
  void value(int depth) {
    --elements_left_;
    switch (lua_type(lua_, -1)) {
      case LUA_TNUMBER: reply_.integer(truncate_number(lua_tonumber(lua_, -1))); break;
      case LUA_TSTRING: reply_.bulk(to_text(lua_, -1)); break;
      case LUA_TBOOLEAN: boolean(lua_toboolean(lua_, -1) != 0); break;
      case LUA_TTABLE: table(depth + 1); break;
      default: reply_.null();
    }
    lua_pop(lua_, 1);
  }

 private:
  void boolean(bool truth) {
    if (resp3_booleans_) return reply_.boolean(truth);
    if (truth) {
      reply_.integer(1);
    } else {
      reply_.null();
    }
  }

  // Once a limit is met no more tables are opened, so one that holds itself twice also comes to an end.
  void table(int depth) {
    if (depth > max_lua_nesting || reply_.abandoned() || lua_checkstack(lua_, 5) == 0) elements_left_ = 0;
    if (elements_left_ <= 0) return reply_.error("ERR reached lua stack limit");
    const int self = lua_gettop(lua_);
    if (!special_scalar(self) && !collection(self, depth)) array(self, depth);
    lua_settop(lua_, self);
  }

  // Leaves the field on the stack if it has that type.
  bool has(int table, std::string_view name, int type) {
    if (push_raw_field(lua_, table, name) == type) return true;
    lua_pop(lua_, 1);
    return false;
  }

  bool special_scalar(int self) {
    if (has(self, "err", LUA_TSTRING)) {
      error(self, excerpt(to_text(lua_, -1)));
    } else if (has(self, "ok", LUA_TSTRING)) {
      reply_.simple(excerpt(to_text(lua_, -1)));
    } else if (has(self, "double", LUA_TNUMBER)) {
      reply_.real(lua_tonumber(lua_, -1));
    } else if (has(self, "big_number", LUA_TSTRING)) {
      big_number(to_text(lua_, -1));
    } else if (has(self, "verbatim_string", LUA_TTABLE) && has(self + 1, "format", LUA_TSTRING) &&
               has(self + 1, "string", LUA_TSTRING)) {
      std::array<char, 3> format = {' ', ' ', ' '};
      excerpt(to_text(lua_, -2)).copy(format.data(), format.size());
      reply_.verbatim(to_text(lua_, -1), {format.data(), format.size()});
    } else {
      lua_settop(lua_, self);
      return false;
    }
    return true;
  }

  void error(int self, std::string_view message) {
    message = message.substr(0, message.find_last_not_of("\r\n") + 1);
    protocol::ReplyWriter writer = reply_;
    if (is_counted_error(lua_, self)) {
      wrote_counted_error_ = true;
      writer.set_error_listener(nullptr);
    }
    writer.error(message);
  }

  void big_number(std::string_view text) {
    std::string digits(text);
    std::replace_if(
        digits.begin(), digits.end(), [](char c) { return c == '\r' || c == '\n'; }, ' ');
    reply_.big_number(digits);
  }

  bool collection(int self, int depth) {
    const bool is_map = has(self, "map", LUA_TTABLE);
    if (!is_map && !has(self, "set", LUA_TTABLE)) return false;
    std::size_t count = 0;
    for (lua_pushnil(lua_); lua_next(lua_, self + 1) != 0; lua_pop(lua_, 1)) ++count;
    if (is_map) {
      reply_.map(count);
    } else {
      reply_.set(count);
    }
    for (lua_pushnil(lua_); lua_next(lua_, self + 1) != 0;) {
      lua_pushvalue(lua_, -2);
      value(depth);
      if (is_map) {
        value(depth);
      } else {
        lua_pop(lua_, 1);
      }
    }
    return true;
  }

  // An array ends at its first nil.
  void array(int self, int depth) {
    int count = 0;
    for (; lua_rawgeti(lua_, self, count + 1), !lua_isnil(lua_, -1); lua_pop(lua_, 1)) ++count;
    reply_.array(count);
    for (int i = 1; i <= count; ++i) {
      lua_rawgeti(lua_, self, i);
      value(depth);
    }
  }

  lua_State* lua_;
  protocol::ReplyWriter& reply_;
  bool resp3_booleans_;
  bool wrote_counted_error_ = false;
  std::int64_t elements_left_ = max_reply_elements;
};

}  // namespace

void push_error_table(lua_State* lua, std::string_view message) {
  push_text(lua, message);
  wrap_in_table(lua, "err");
}

void push_counted_error_table(lua_State* lua, std::string_view message) {
  push_error_table(lua, message);
  push_text(lua, counted_mark);
  lua_pushboolean(lua, 1);
  lua_rawset(lua, -3);
}

bool is_counted_error(lua_State* lua, int table) {
  push_raw_field(lua, table, counted_mark);
  const bool counted = lua_toboolean(lua, -1) != 0;
  lua_pop(lua, 1);
  return counted;
}

void push_reply(lua_State* lua, std::string_view resp) {
  protocol::ReplyReader reader(resp);
  push_next(lua, reader);
}

bool write_reply(lua_State* lua, protocol::ReplyWriter& reply, bool resp3_booleans) {
  ValueWriter writer(lua, reply, resp3_booleans);
  writer.value(0);
  return writer.wrote_counted_error();
}

std::string_view format_argument(lua_Number number, DoubleBuffer& buffer) {
  return number == 0 ? "0" : format_double(number, buffer);
}

}  // namespace aerie

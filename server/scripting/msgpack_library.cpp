#include "server/scripting/msgpack_library.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes.h"
#include "server/scripting/encoding_buffer.h"

namespace aerie {
namespace {

// First bytes. A `fix` tag holds a small length or value in its low bits. Each of the others is followed by
// tags for the same thing at twice the width.
enum Tag : unsigned {
  fix_map = 0x80,
  fix_array = 0x90,
  fix_string = 0xa0,
  nil = 0xc0,
  false_value = 0xc2,
  true_value = 0xc3,
  float32 = 0xca,
  float64 = 0xcb,
  uint8 = 0xcc,
  int8 = 0xd0,
  string8 = 0xd9,
  array16 = 0xdc,
  map16 = 0xde,
  fix_negative = 0xe0,
};

// A table deeper than this is packed as nil, which is how Redis ends a circular one.
constexpr int max_packed_depth = 16;

class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua), out_(lua) {}

  // Packs the value on top of the stack, and pops it.
  void value(int depth) {
    const int type = lua_type(lua_, -1);
    if (type == LUA_TSTRING) {
      const std::string_view text = to_text(lua_, -1);
      length(text.size(), fix_string, 32, string8, 1);
      out_.append(text);
    } else if (type == LUA_TNUMBER) {
      number(lua_tonumber(lua_, -1));
    } else if (type == LUA_TBOOLEAN) {
      tagged(lua_toboolean(lua_, -1) != 0 ? true_value : false_value);
    } else if (type == LUA_TTABLE && depth < max_packed_depth) {
      table(depth + 1);
    } else {
      tagged(nil);
    }
    lua_pop(lua_, 1);
  }

  void push() const { out_.push(); }

 private:
  void tagged(unsigned tag, std::uint64_t payload = 0, std::size_t size = 0) {
    out_.append(static_cast<char>(tag));
    out_.append_integer(payload, size, true);
  }

  // Takes the narrowest of the forms from `tag`, which is `size` bytes wide, that holds `bits` bits.
  void narrowest(unsigned tag, std::size_t size, std::uint64_t payload, std::size_t bits) {
    for (; 8 * size < bits; size *= 2) ++tag;
    tagged(tag, payload, size);
  }

  void length(std::size_t count, Tag fixed, std::size_t fixed_limit, Tag wide, std::size_t size) {
    if (count < fixed_limit) return tagged(fixed | count);
    narrowest(wide, size, count, std::bit_width(count));
  }

  void number(double value) {
    const std::int64_t whole = truncate_number(value);
    const auto bits = static_cast<std::uint64_t>(whole);
    if (static_cast<double>(whole) != value) {
      const bool in_range = std::isinf(value) || std::abs(value) <= std::numeric_limits<float>::max();
      if (in_range && static_cast<float>(value) == value) {
        return tagged(float32, std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4);
      }
      return tagged(float64, std::bit_cast<std::uint64_t>(value), 8);
    }
    if (whole >= -32 && whole < 128) return tagged(bits & 0xff);
    if (whole > 0) return narrowest(uint8, 1, bits, std::bit_width(bits));
    narrowest(int8, 1, bits, std::bit_width(~bits) + 1);
  }

  // An array is a table whose keys are exactly 1 to n.
  void table(int depth) {
    luaL_checkstack(lua_, 3, "too many nested tables");
    int count = 0;
    double last = 0;
    bool is_array = true;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++count) {
      const double key = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      is_array = is_array && key >= 1 && key == std::floor(key);
      last = std::max(last, key);
    }
    if (is_array && last == count) {
      length(count, fix_array, 16, array16, 2);
      for (int i = 1; i <= count; ++i) {
        lua_rawgeti(lua_, -1, i);
        value(depth);
      }
      return;
    }
    length(count, fix_map, 16, map16, 2);
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0;) {
      lua_pushvalue(lua_, -2);
      value(depth);
      value(depth);
    }
  }

  lua_State* lua_;
  EncodingBuffer out_;
};

class Unpacker {
 public:
  Unpacker(lua_State* lua, std::string_view input) : lua_(lua), rest_(input) {}

  std::size_t remaining() const { return rest_.size(); }

  // Pushes the next value.
  void value(int depth) {
    if (depth > max_lua_nesting) raise_at_caller(lua_, "stack overflow (too many nested tables)");
    if (depth == 0) make_room();
    const auto tag = static_cast<unsigned>(integer(1));
    if (tag >= fix_map && tag < fix_array) return map(tag - fix_map, depth);
    if (tag >= fix_array && tag < fix_string) return array(tag - fix_array, depth);
    if (tag == array16 || tag == array16 + 1) return array(integer(2U << (tag - array16)), depth);
    if (tag == map16 || tag == map16 + 1) return map(integer(2U << (tag - map16)), depth);
    scalar(tag);
  }

 private:
  // For a table, a key and a value.
  void make_room() {
    luaL_checkstack(lua_, 3, "too many return values at once; use unpack_one or unpack_limit instead.");
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) raise_at_caller(lua_, "Missing bytes in input.");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t integer(std::size_t size) { return read_integer(take(size), true); }

  void push_integer(std::int64_t number) { lua_pushnumber(lua_, static_cast<double>(number)); }

  void scalar(unsigned tag) {
    if (tag < fix_map || tag >= fix_negative) return push_integer(extend_sign(tag, 1));
    if (tag < nil) return push_text(lua_, take(tag - fix_string));
    if (tag == nil) return lua_pushnil(lua_);
    if (tag == false_value || tag == true_value) return lua_pushboolean(lua_, tag == true_value);
    if (tag == float32)
      return lua_pushnumber(lua_, std::bit_cast<float>(static_cast<std::uint32_t>(integer(4))));
    if (tag == float64) return lua_pushnumber(lua_, std::bit_cast<double>(integer(8)));
    // Redis reads an unsigned 64-bit number as signed too.
    if (tag >= uint8 && tag < int8)
      return push_integer(static_cast<std::int64_t>(integer(1U << (tag - uint8))));
    if (tag >= int8 && tag < int8 + 4) {
      const std::size_t size = 1U << (tag - int8);
      return push_integer(extend_sign(integer(size), size));
    }
    if (tag >= string8) return push_text(lua_, take(integer(1U << (tag - string8))));
    raise_at_caller(lua_, "Bad data format in input.");
  }

  // Nothing is reserved on the word of a count: the input may end early.
  void array(std::uint64_t count, int depth) {
    make_room();
    lua_newtable(lua_);
    for (std::uint64_t i = 1; i <= count; ++i) {
      value(depth + 1);
      lua_rawseti(lua_, -2, static_cast<int>(i));
    }
  }

  void map(std::uint64_t count, int depth) {
    make_room();
    lua_newtable(lua_);
    for (; count > 0; --count) {
      value(depth + 1);
      value(depth + 1);
      lua_rawset(lua_, -3);
    }
  }

  lua_State* lua_;
  std::string_view rest_;
};

int pack(lua_State* lua) {
  const int arguments = lua_gettop(lua);
  luaL_argcheck(lua, arguments > 0, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int i = 1; i <= arguments; ++i) {
    lua_pushvalue(lua, i);
    packer.value(0);
  }
  packer.push();
  return 1;
}

// Returns the next offset (-1 at the end) and `limit` values. With no limit and no offset: just every value.
int unpack_values(lua_State* lua, int limit, int offset) {
  const std::string_view input = check_text(lua, 1);
  const auto size = static_cast<int>(input.size());
  if (offset < 0 || limit < 0) {
    return luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.", offset, size);
  }
  if (static_cast<std::size_t>(offset) > input.size()) {
    return luaL_error(lua, "Start offset %d greater than input length %d.", offset, size);
  }
  const bool everything = limit == 0 && offset == 0;
  lua_settop(lua, 1);
  Unpacker unpacker(lua, input.substr(offset));
  int count = 0;
  for (; unpacker.remaining() > 0 && (everything || count < limit); ++count) unpacker.value(0);
  if (everything) return count;
  lua_pushnumber(lua,
                 unpacker.remaining() == 0 ? -1 : static_cast<double>(input.size() - unpacker.remaining()));
  lua_insert(lua, 2);
  return count + 1;
}

int unpack(lua_State* lua) { return unpack_values(lua, 0, 0); }
int unpack_one(lua_State* lua) { return unpack_values(lua, 1, luaL_optint(lua, 2, 0)); }

int unpack_limit(lua_State* lua) {
  const int limit = luaL_checkint(lua, 2);
  return unpack_values(lua, limit, luaL_optint(lua, 3, 0));
}

}  // namespace

void push_msgpack_library(lua_State* lua) {
  lua_newtable(lua);
  set_function(lua, "pack", catch_bad_alloc<pack>);
  set_function(lua, "unpack", unpack);
  set_function(lua, "unpack_one", unpack_one);
  set_function(lua, "unpack_limit", unpack_limit);
  lua_pushliteral(lua, "cmsgpack");
  lua_setfield(lua, -2, "_NAME");
  // The interface's version, for scripts that check it.
  lua_pushliteral(lua, "lua-cmsgpack 0.4.0");
  lua_setfield(lua, -2, "_VERSION");
}

}  // namespace aerie

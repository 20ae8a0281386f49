#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/hex.h"
#include "base/numbers.h"
#include "server/scripting/encoding_buffer.h"
#include "server/scripting/json_library.h"
#include "server/scripting/read_only.h"

namespace aerie {
namespace {

constexpr auto needs_escape = [] {
  std::array<bool, 256> all{};
  for (unsigned c = 0; c < all.size(); ++c)
    all[c] = c < ' ' || c == '"' || c == '\\' || c == '/' || c == 0x7f;
  return all;
}();

// Each function encodes the value on top of the stack, and leaves it there.
class JsonEncoder {
 public:
  JsonEncoder(lua_State* lua, const JsonSettings& settings) : lua_(lua), settings_(settings), out_(lua) {}

  void value(int depth) {
    switch (lua_type(lua_, -1)) {
      case LUA_TSTRING: return string(to_text(lua_, -1));
      case LUA_TNUMBER: return number(lua_tonumber(lua_, -1));
      case LUA_TBOOLEAN: return out_.append(lua_toboolean(lua_, -1) != 0 ? "true" : "false");
      case LUA_TTABLE: return table(depth + 1);
      case LUA_TNIL:
      case LUA_TLIGHTUSERDATA: return out_.append("null");  // The only light userdata is cjson.null.
      default: refuse(luaL_typename(lua_, -1), "type not supported");
    }
  }

  void push() const { out_.push(); }

 private:
  void refuse(const char* type, const char* reason) {
    luaL_error(lua_, "Cannot serialise %s: %s", type, reason);
  }

  void string(std::string_view text) {
    out_.append('"');
    const char* plain = text.data();
    const char* const end = plain + text.size();
    for (const char* at = plain; at != end; ++at) {
      if (!needs_escape[static_cast<unsigned char>(*at)]) continue;
      out_.append(std::string_view(plain, at));
      escape(*at);
      plain = at + 1;
    }
    out_.append(std::string_view(plain, end));
    out_.append('"');
  }

  void escape(char c) {
    constexpr std::string_view named = "\"\\/\b\f\n\r\t";
    constexpr std::string_view names = "\"\\/bfnrt";
    out_.append('\\');
    if (const std::size_t at = named.find(c); at != std::string_view::npos) return out_.append(names[at]);
    out_.append("u00");
    // Short enough for no allocation.
    out_.append(to_hex(c));
  }

  void number(double value) {
    if (!std::isfinite(value)) {
      if (settings_.encode_invalid_numbers == 0) refuse("number", "must not be NaN or Inf");
      if (settings_.encode_invalid_numbers == 2) return out_.append("null");
      if (std::isnan(value)) return out_.append("nan");
    }
    // Printing to a precision takes many times as long, and gives the same for these.
    if (const std::int64_t whole = truncate_number(value);
        static_cast<double>(whole) == value && (whole != 0 || !std::signbit(value))) {
      Digits digits;
      const std::string_view text = digits.print(whole);
      if (std::ssize(text) <= settings_.encode_number_precision) return out_.append(text);
    }
    std::array<char, 32> text;
    const auto printed = std::to_chars(text.data(), text.data() + text.size(), value,
                                       std::chars_format::general, settings_.encode_number_precision);
    out_.append(std::string_view(text.data(), printed.ptr));
  }

  void table(int depth) {
    if (depth > std::min(settings_.encode_max_depth, max_lua_nesting) || lua_checkstack(lua_, 4) == 0) {
      luaL_error(lua_, "Cannot serialise, excessive nesting (%d)", depth);
    }
    if (const std::optional<int> length = array_length()) return array(*length, depth);
    object(depth);
  }

  bool marked_as_array() {
    const int top = lua_gettop(lua_);
    if (lua_getmetatable(lua_, top) == 0) return false;
    push_view_contents(lua_, -1);
    push_raw_field(lua_, lua_gettop(lua_), json_array_mark);
    const bool marked = lua_toboolean(lua_, -1) != 0;
    lua_settop(lua_, top);
    return marked;
  }

  // Nothing if the table is to be an object.
  std::optional<int> array_length() {
    if (marked_as_array()) return static_cast<int>(lua_objlen(lua_, -1));
    double last = 0;
    double items = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++items) {
      const double key = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      if (key < 1 || key > std::numeric_limits<int>::max() || key != std::floor(key)) {
        lua_pop(lua_, 2);
        return std::nullopt;
      }
      last = std::max(last, key);
    }
    const bool sparse = settings_.encode_sparse_ratio > 0 && last > items * settings_.encode_sparse_ratio &&
                        last > settings_.encode_sparse_safe;
    if (sparse && settings_.encode_sparse_convert == 0) refuse("table", "excessively sparse array");
    if (sparse || items == 0) return std::nullopt;
    return static_cast<int>(last);
  }

  void array(int length, int depth) {
    out_.append('[');
    for (int i = 0; i < length; ++i) {
      if (i > 0) out_.append(',');
      lua_rawgeti(lua_, -1, i + 1);
      value(depth);
      lua_pop(lua_, 1);
    }
    out_.append(']');
  }

  void object(int depth) {
    out_.append('{');
    bool first = true;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), first = false) {
      if (!first) out_.append(',');
      key();
      out_.append(':');
      value(depth);
    }
    out_.append('}');
  }

  // The key lies under its value.
  void key() {
    if (lua_type(lua_, -2) == LUA_TSTRING) return string(to_text(lua_, -2));
    if (lua_type(lua_, -2) != LUA_TNUMBER)
      refuse(luaL_typename(lua_, -2), "table key must be a number or string");
    out_.append('"');
    number(lua_tonumber(lua_, -2));
    out_.append('"');
  }

  lua_State* lua_;
  const JsonSettings& settings_;
  EncodingBuffer out_;
};

}  // namespace

void push_json_text(lua_State* lua, const JsonSettings& settings) {
  JsonEncoder encoder(lua, settings);
  encoder.value(0);
  encoder.push();
}

}  // namespace aerie

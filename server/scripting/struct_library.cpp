#include "server/scripting/struct_library.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>

#include "base/bytes.h"
#include "server/scripting/encoding_buffer.h"

namespace aerie {
namespace {

constexpr int max_integer_size = 32;

enum class Kind { signed_integer, unsigned_integer, real, padding, characters, terminated_string };

struct Field {
  Kind kind;
  std::size_t size;  // For characters, zero means that the data decides.
};

// Reads the format, the first argument, field by field, and keeps track of its byte order and alignment.
class Format {
 public:
  explicit Format(lua_State* lua) : lua_(lua), rest_(luaL_checkstring(lua, 1)) {}

  std::optional<Field> next() {
    while (!rest_.empty()) {
      const char option = rest_.front();
      rest_.remove_prefix(1);
      switch (option) {
        case 'b': return Field{Kind::signed_integer, 1};
        case 'B': return Field{Kind::unsigned_integer, 1};
        case 'h': return Field{Kind::signed_integer, 2};
        case 'H': return Field{Kind::unsigned_integer, 2};
        case 'i': return Field{Kind::signed_integer, integer_size()};
        case 'I': return Field{Kind::unsigned_integer, integer_size()};
        case 'l': return Field{Kind::signed_integer, 8};
        case 'L':
        case 'T': return Field{Kind::unsigned_integer, 8};
        case 'f': return Field{Kind::real, sizeof(float)};
        case 'd': return Field{Kind::real, sizeof(double)};
        case 'x': return Field{Kind::padding, 1};
        case 'c': return Field{Kind::characters, number_or(1)};
        case 's': return Field{Kind::terminated_string, 0};
        case '>': big_endian_ = true; break;
        case '<': big_endian_ = false; break;
        case '!': read_alignment(); break;
        case ' ': break;
        default: luaL_argerror(lua_, 1, lua_pushfstring(lua_, "invalid format option '%c'", option));
      }
    }
    return std::nullopt;
  }

  bool big_endian() const { return big_endian_; }

  // The bytes to skip at `offset`, before `field`.
  std::size_t gap(const Field& field, std::size_t offset) const {
    if (field.size == 0 || field.kind == Kind::characters) return 0;
    const std::size_t step = std::min(field.size, alignment_);
    return (step - (offset & (step - 1))) & (step - 1);
  }

 private:
  std::size_t number_or(int fallback) {
    if (rest_.empty() || rest_.front() < '0' || rest_.front() > '9') return fallback;
    int number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) raise_at_caller(lua_, "integral size overflow");
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  std::size_t integer_size() {
    const std::size_t size = number_or(4);
    if (size > max_integer_size) {
      luaL_error(lua_, "integral size %d is larger than limit of %d", static_cast<int>(size),
                 max_integer_size);
    }
    return size;
  }

  void read_alignment() {
    alignment_ = number_or(8);
    if (!std::has_single_bit(alignment_)) {
      luaL_error(lua_, "alignment %d is not a power of 2", static_cast<int>(alignment_));
    }
  }

  lua_State* lua_;
  std::string_view rest_;
  bool big_endian_ = std::endian::native == std::endian::big;
  std::size_t alignment_ = 1;
};

std::uint64_t bits_of(const Field& field, double number) {
  if (field.kind == Kind::real) {
    return field.size == sizeof(double) ? std::bit_cast<std::uint64_t>(number)
                                        : std::bit_cast<std::uint32_t>(static_cast<float>(number));
  }
  if (number >= 0x1p63) return number < 0x1p64 ? static_cast<std::uint64_t>(number) : 0;
  return static_cast<std::uint64_t>(truncate_number(number));
}

double number_of(const Field& field, std::uint64_t bits) {
  if (field.kind == Kind::unsigned_integer) return static_cast<double>(bits);
  if (field.kind == Kind::signed_integer)
    return static_cast<double>(extend_sign(bits, std::clamp<std::size_t>(field.size, 1, sizeof bits)));
  return field.size == sizeof(double) ? std::bit_cast<double>(bits)
                                      : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

int pack(lua_State* lua) {
  Format format(lua);
  EncodingBuffer out(lua);
  lua_pushnil(lua);  // The first missing argument reads as nil.
  int argument = 1;
  while (const std::optional<Field> field = format.next()) {
    out.append('\0', format.gap(*field, out.size()));
    if (field->kind == Kind::padding) {
      out.append('\0');
    } else if (field->kind == Kind::characters || field->kind == Kind::terminated_string) {
      const std::string_view text = check_text(lua, ++argument);
      // Redis blames the following argument.
      luaL_argcheck(lua, text.size() >= field->size, argument + 1, "string too short");
      out.append(field->size == 0 ? text : text.substr(0, field->size));
      if (field->kind == Kind::terminated_string) out.append('\0');
    } else {
      out.append_integer(bits_of(*field, luaL_checknumber(lua, ++argument)), field->size,
                         format.big_endian());
    }
  }
  out.push();
  return 1;
}

// For c0: the value unpacked last is the length, and is not returned.
std::size_t pop_length(lua_State* lua, int values) {
  if (values == 0 || lua_isnumber(lua, -1) == 0) raise_at_caller(lua, "format 'c0' needs a previous size");
  const auto length = static_cast<std::size_t>(truncate_number(lua_tonumber(lua, -1)));
  lua_pop(lua, 1);
  return length;
}

int unpack(lua_State* lua) {
  Format format(lua);
  const std::string_view data = check_text(lua, 2);
  auto offset = static_cast<std::size_t>(luaL_optinteger(lua, 3, 1));
  luaL_argcheck(lua, offset > 0, 3, "offset must be 1 or greater");
  --offset;
  const auto take = [&](std::size_t size) {
    luaL_argcheck(lua, offset <= data.size() && size <= data.size() - offset, 2, "data string too short");
    offset += size;
    return data.substr(offset - size, size);
  };

  const int base = lua_gettop(lua);
  while (const std::optional<Field> field = format.next()) {
    take(format.gap(*field, offset));
    luaL_checkstack(lua, 2, "too many results");
    if (field->kind == Kind::padding) {
      take(1);
    } else if (field->kind == Kind::characters) {
      push_text(lua, take(field->size > 0 ? field->size : pop_length(lua, lua_gettop(lua) - base)));
    } else if (field->kind == Kind::terminated_string) {
      const std::size_t end = data.find('\0', offset);
      if (end == std::string_view::npos) raise_at_caller(lua, "unfinished string in data");
      push_text(lua, take(end - offset));
      take(1);
    } else {
      lua_pushnumber(lua, number_of(*field, read_integer(take(field->size), format.big_endian())));
    }
  }
  lua_pushinteger(lua, static_cast<lua_Integer>(offset + 1));
  return lua_gettop(lua) - base;
}

int size(lua_State* lua) {
  Format format(lua);
  std::size_t total = 0;
  while (const std::optional<Field> field = format.next()) {
    luaL_argcheck(lua, field->kind != Kind::terminated_string, 1, "option 's' has no fixed size");
    luaL_argcheck(lua, field->kind != Kind::characters || field->size > 0, 1,
                  "option 'c0' has no fixed size");
    total += format.gap(*field, total) + field->size;
  }
  lua_pushnumber(lua, static_cast<double>(total));
  return 1;
}

}  // namespace

void push_struct_library(lua_State* lua) {
  lua_newtable(lua);
  set_function(lua, "pack", catch_bad_alloc<pack>);
  set_function(lua, "unpack", unpack);
  set_function(lua, "size", size);
}

}  // namespace aerie

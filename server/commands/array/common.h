#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/commands/array/family.h"
#include "server/commands/common/handler.h"
#include "store/types/array/array.h"
#include "store/types/array/events.h"

namespace aerie::array_commands {

using store::Array;
using store::arrays::Cell;
using store::arrays::Index;
using store::arrays::max_index;
using store::arrays::TextBuffer;
using store::arrays::Tree;

inline constexpr std::string_view invalid_index = "ERR invalid array index";

// Nothing unless the word is only digits, and too few to overflow.
inline std::optional<Index> parse_plain_index(std::string_view word) {
  if (word.empty() || word.size() > 19) return std::nullopt;
  Index index = 0;
  for (const char digit : word) {
    if (digit < '0' || digit > '9') return std::nullopt;
    index = index * 10 + static_cast<Index>(digit - '0');
  }
  return index;
}

inline Index to_index(std::string_view word) {
  std::optional<Index> index = parse_plain_index(word);
  if (!index) index = parse_unsigned(word);
  if (!index || *index > max_index) fail(invalid_index);
  return *index;
}

// The number after LIMIT.
std::uint64_t to_limit(std::string_view word);

// A missing key has none.
const Tree& elements_of(const Read<Array>& array);

// An integer, or a big number if it is past the signed ones.
void reply_index(ReplyWriter& reply, std::uint64_t index);
// Null for an empty one.
inline void reply_cell(ReplyWriter& reply, Cell cell) {
  if (!cell) return reply.null();
  TextBuffer buffer;
  reply.bulk(cell.text(buffer));
}
// The pair of an index and its value.
void reply_element(ReplyWriter& reply, Index index, Cell cell);
// A value or a null for each index from `from` to `to`, upwards or downwards, with no header.
void reply_positions(ReplyWriter& reply, const Tree& elements, Index from, Index to);

// A row's `prefetch` for the index that follows the key: the object, the root, the leaf, the slot and its
// text.
bool prefetch_element(const store::Value& value, Arguments arguments, int round);

}  // namespace aerie::array_commands

#include "server/commands/array/common.h"

#include <string>
#include <utility>

namespace aerie::array_commands {

std::uint64_t to_limit(std::string_view word) {
  const std::int64_t limit = to_integer(word);
  if (limit <= 0) fail("ERR LIMIT must be positive");
  return static_cast<std::uint64_t>(limit);
}

const Tree& elements_of(const Read<Array>& array) {
  static const Tree none;
  return array ? array.value().object<store::ArrayObject>().elements : none;
}

void reply_index(ReplyWriter& reply, std::uint64_t index) {
  if (std::in_range<std::int64_t>(index)) {
    reply.integer(static_cast<std::int64_t>(index));
  } else {
    reply.big_number(std::to_string(index));
  }
}

void reply_element(ReplyWriter& reply, Index index, Cell cell) {
  reply.array(2);
  reply_index(reply, index);
  reply_cell(reply, cell);
}

void reply_positions(ReplyWriter& reply, const Tree& elements, Index from, Index to) {
  const auto distance = [from](Index index) { return index < from ? from - index : index - from; };
  std::uint64_t replied = 0;
  const auto reply_nulls_until = [&](std::uint64_t count) {
    for (; replied < count && !reply.abandoned(); ++replied) reply.null();
  };
  elements.walk(from, to, [&](Index index, Cell cell) {
    reply_nulls_until(distance(index));
    reply_cell(reply, cell);
    ++replied;
    return !reply.abandoned();
  });
  reply_nulls_until(distance(to) + 1);
}

}  // namespace aerie::array_commands

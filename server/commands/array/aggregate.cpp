// AROP.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>

#include "server/commands/array/common.h"
#include "store/types/array/doubles.h"

namespace aerie {
namespace {

using namespace array_commands;

enum class Operation : std::uint8_t { sum, min, max, bit_and, bit_or, bit_xor, match, used };

Operation to_operation(std::string_view word) {
  static constexpr auto names =
      std::to_array<std::string_view>({"SUM", "MIN", "MAX", "AND", "OR", "XOR", "MATCH", "USED"});
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (is_keyword(word, names[at])) return static_cast<Operation>(at);
  }
  fail("ERR unknown operation");
}

std::optional<long double> number_in(Cell cell) {
  if (cell.is_integer()) return static_cast<long double>(cell.integer());
  TextBuffer buffer;
  const std::string_view text = cell.text(buffer);
  if (const std::optional<double> number = store::arrays::double_of_text(text)) return *number;
  return parse_long_double(text);
}

// A fraction is cut off.
std::optional<std::int64_t> integer_in(Cell cell) {
  if (cell.is_integer()) return cell.integer();
  using Limits = std::numeric_limits<std::int64_t>;
  const std::optional<long double> number = number_in(cell);
  if (!number || *number < static_cast<long double>(Limits::min()) ||
      *number > static_cast<long double>(Limits::max()))
    return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

void reply_result(ReplyWriter& reply, std::int64_t number) { reply.integer(number); }

void reply_result(ReplyWriter& reply, long double number) {
  if (std::isnan(number)) return reply.bulk("nan");
  std::array<char, 32> text;
  char* const end =
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::general, 17).ptr;
  reply.bulk({text.data(), end});
}

struct Range {
  // Combines the elements in which `read` finds a number. The reply is null if there are none.
  template <class Number, class Combine>
  void reply_folded(ReplyWriter& reply, std::optional<Number> (*read)(Cell), Combine combine) const {
    Number result = 0;
    bool has_any = false;
    elements.walk(from, to, [&](Index /*index*/, Cell cell) {
      if (const std::optional<Number> number = read(cell)) {
        result = has_any ? combine(result, *number) : *number;
        has_any = true;
      }
      return true;
    });
    if (!has_any) return reply.null();
    reply_result(reply, result);
  }

  // Of the elements with this text, or of all.
  std::int64_t count(std::optional<std::string_view> text) const {
    std::int64_t found = 0;
    TextBuffer buffer;
    elements.walk(from, to, [&](Index /*index*/, Cell cell) {
      if (!text || cell.text(buffer) == *text) ++found;
      return true;
    });
    return found;
  }

  const Tree& elements;
  Index from;
  Index to;
};

void arop(Call& call) {
  const std::string_view key = call.args.next();
  const Index from = to_index(call.args.next());
  const Index to = to_index(call.args.next());
  const Operation operation = to_operation(call.args.next());
  if (operation == Operation::match) {
    if (call.args.remaining() != 1) fail("ERR MATCH requires a value argument");
  } else if (!call.args.done()) {
    call.fail_arity();
  }

  const auto array = call.read<Array>(key);
  const Range range{elements_of(array), from, to};
  ReplyWriter& reply = call.reply;
  switch (operation) {
    case Operation::sum: return range.reply_folded(reply, number_in, std::plus());
    case Operation::min:
      return range.reply_folded(reply, number_in, [](auto a, auto b) { return std::min(a, b); });
    case Operation::max:
      return range.reply_folded(reply, number_in, [](auto a, auto b) { return std::max(a, b); });
    case Operation::bit_and: return range.reply_folded(reply, integer_in, std::bit_and());
    case Operation::bit_or: return range.reply_folded(reply, integer_in, std::bit_or());
    case Operation::bit_xor: return range.reply_folded(reply, integer_in, std::bit_xor());
    case Operation::match: return reply.integer(range.count(call.args.next()));
    case Operation::used: return reply.integer(range.count(std::nullopt));
  }
}

}  // namespace

void add_array_aggregate_command(CommandTable& table) {
  table.add(Group::array, AclCategory::array,
            {{.name = "arop",
              .run = arop,
              .arity = -5,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key start end <SUM | MIN | MAX | AND | OR | XOR | MATCH value | USED>",
              .summary = "Combines or counts the elements in a range of an array."}});
}

}  // namespace aerie

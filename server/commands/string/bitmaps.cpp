#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "server/commands/common/handler.h"
#include "server/commands/string/bit_offsets.h"
#include "server/commands/string/family.h"
#include "server/commands/string/string_ranges.h"
#include "store/types/string/bits.h"
#include "store/types/string/events.h"
#include "store/types/string/string.h"

namespace aerie {
namespace {

using store::BitOperation;
using store::String;

void getbit(Call& call) {
  const std::string_view name = call.args.next();
  const std::size_t offset = to_bit_offset(call, call.args.next());
  const auto string = call.read<String>(name);
  store::TextBuffer buffer;
  call.reply.integer(string && store::read_bits(string->text(buffer), offset, 1) != 0);
}

void setbit(Call& call) {
  const std::string_view name = call.args.next();
  const std::size_t offset = to_bit_offset(call, call.args.next());
  const bool bit = call.args.next_integer(0, 1, "ERR bit is not an integer or out of range") != 0;
  auto string = call.write<String>(name);
  if (call.has_failed()) return;
  store::TextBuffer buffer;
  const std::string_view text = string ? string->text(buffer) : "";
  const bool old = store::read_bits(text, offset, 1) != 0;
  if (old != bit || offset / 8 >= text.size()) {
    store::write_bits(string.create().edit(offset / 8, offset / 8 + 1), offset, 1, bit);
    string.changed(events::setbit);
  }
  call.reply.integer(old);
}

// [BYTE | BIT], as the bits in one.
std::size_t to_unit(Arguments words) {
  if (words.empty() || is_keyword(words[0], "byte")) return 8;
  if (!is_keyword(words[0], "bit")) fail(errors::syntax);
  return 1;
}

void bitcount(Call& call) {
  const std::string_view name = call.args.next();
  if (call.args.remaining() == 1 || call.args.remaining() > 3) return call.args.reject();
  const std::int64_t first = call.args.done() ? 0 : call.args.next_integer();
  const std::int64_t last = call.args.done() ? -1 : call.args.next_integer();
  const std::size_t unit = to_unit(call.args.rest());

  const auto string = call.read<String>(name);
  store::TextBuffer buffer;
  const std::string_view text = string ? string->text(buffer) : "";
  const auto range = StringRange::ordered(first, last, 8 * text.size() / unit);
  call.reply.integer(
      static_cast<std::int64_t>(store::count_bits(text, range.begin * unit, range.end * unit)));
}

void bitpos(Call& call) {
  const std::string_view name = call.args.next();
  const std::int64_t bit = call.args.next_integer();
  if (bit != 0 && bit != 1) return call.args.reject("ERR The bit argument must be 1 or 0.");
  if (call.args.remaining() > 3) return call.args.reject();
  const std::int64_t first = call.args.done() ? 0 : call.args.next_integer();
  const bool has_end = !call.args.done();
  const std::string_view end = has_end ? call.args.next() : "-1";
  const std::size_t unit = to_unit(call.args.rest());
  const std::int64_t last = to_integer(end);

  const auto string = call.read<String>(name);
  if (!string) return call.reply.integer(bit == 1 ? -1 : 0);
  store::TextBuffer buffer;
  const std::string_view text = string->text(buffer);
  const StringRange range(first, last, 8 * text.size() / unit);
  auto found = store::find_bit(text, bit == 1, range.begin * unit, range.end * unit);
  // With no end given, zeros follow the string.
  if (!found && bit == 0 && !has_end && range.begin < range.end) found = 8 * text.size();
  call.reply.integer(found ? static_cast<std::int64_t>(*found) : -1);
}

BitOperation to_operation(std::string_view word, std::size_t sources) {
  struct Named {
    std::string_view name;
    BitOperation operation;
    bool needs_two = false;
  };
  static constexpr std::array<Named, 8> all{{{"AND", BitOperation::all},
                                             {"OR", BitOperation::any},
                                             {"XOR", BitOperation::odd},
                                             {"NOT", BitOperation::none},
                                             {"ONE", BitOperation::exactly_one},
                                             {"DIFF", BitOperation::first_only, true},
                                             {"DIFF1", BitOperation::others_only, true},
                                             {"ANDOR", BitOperation::first_and_another, true}}};
  for (const auto& [name, operation, needs_two] : all) {
    if (!is_keyword(word, name)) continue;
    if (operation == BitOperation::none && sources != 1)
      fail("ERR BITOP NOT must be called with a single source key.");
    if (needs_two && sources < 2)
      fail("ERR BITOP " + std::string(name) + " must be called with at least two source keys.");
    return operation;
  }
  fail(errors::syntax);
}

// Valkey and older Redis lack these, so their result is propagated.
bool is_recent(BitOperation operation) {
  using enum BitOperation;
  return operation != all && operation != any && operation != odd && operation != none;
}

void bitop(Call& call) {
  const std::string_view word = call.args.next();
  const std::string_view name = call.args.next();
  const BitOperation operation = to_operation(word, call.args.remaining());
  const Arguments names = call.args.rest();
  std::size_t size = 0;
  for (const std::string_view source : names) {
    if (const auto string = call.read<String>(source)) size = std::max(size, string->size());
  }
  // Compressed sources are expanded only a few at a time.
  std::array<store::TextBuffer, 3> buffers;
  const auto text_at = [&](std::size_t index) {
    const auto string = call.read<String>(names[index], Use::peek);
    return string ? string->text(buffers[index == 0 ? 2 : index % 2]) : "";
  };
  auto result = call.draft<String>();
  store::combine_bits(operation, {names.size(), text_at}, {result->splice(0, 0, size), size});

  auto target = call.write(name);
  if (size > 0) {
    target.store_result(result.finish(), events::set);
    store::TextBuffer buffer;
    if (is_recent(operation)) call.propagate({"SET", name, target.as<String>().text(buffer)});
  } else if (target) {
    target.erase();
    target.changed(events::del);
    if (is_recent(operation)) call.propagate({"DEL", name});
  }
  call.reply.integer(static_cast<std::int64_t>(size));
}

// A big bitmap's byte is as far from the cache as its key was.
bool prefetch_bit(const store::Value& value, Arguments arguments, int /*round*/) {
  if (value.entry().form() != store::Form::outside) return false;
  const auto byte = static_cast<std::size_t>(parse_integer(arguments[2]).value_or(0)) / 8;
  if (byte < value.bytes().size()) aerie::prefetch(&value.bytes()[byte]);
  return false;
}

}  // namespace

void add_bitmap_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(Group::bitmap, AclCategory::bitmap,
            {
                {.name = "getbit",
                 .run = getbit,
                 .arity = 3,
                 .flags = readonly | fast,
                 .keys = {first_key(ro_access)},
                 .syntax = "key offset",
                 .summary = "Returns one bit of a string.",
                 .prefetch = prefetch_bit},
                {.name = "setbit",
                 .run = setbit,
                 .arity = 4,
                 .flags = write | denyoom,
                 .keys = {first_key(rw_access_update)},
                 .syntax = "key offset value",
                 .summary = "Sets or clears one bit of a string, and returns the old one.",
                 .prefetch = prefetch_bit},
                {.name = "bitcount",
                 .run = bitcount,
                 .arity = -2,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key [start end [BYTE | BIT]]",
                 .summary = "Counts the bits that are set in a string."},
                {.name = "bitpos",
                 .run = bitpos,
                 .arity = -3,
                 .flags = readonly,
                 .keys = {first_key(ro_access)},
                 .syntax = "key bit [start [end [BYTE | BIT]]]",
                 .summary = "Finds a string's first set or clear bit."},
                {.name = "bitop",
                 .run = bitop,
                 .arity = -4,
                 .flags = write | denyoom,
                 .keys = {key_at(2, ow_update), keys_from(3, ro_access)},
                 .syntax = "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]",
                 .summary = "Combines strings bit by bit, and stores the result."},
            });
}

}  // namespace aerie

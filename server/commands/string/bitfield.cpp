#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/commands/common/handler.h"
#include "server/commands/string/bit_offsets.h"
#include "server/commands/string/family.h"
#include "store/types/string/bits.h"
#include "store/types/string/events.h"
#include "store/types/string/string.h"

namespace aerie {
namespace {

using store::String;
using Wide = __int128_t;

enum class Overflow : std::uint8_t { wrap, saturate, fail };
enum class Action : std::uint8_t { get, set, increment };

// An integer of some width at some offset.
struct Field {
  Field(const Call& call, std::string_view type, std::string_view place) : is_signed(type.starts_with('i')) {
    constexpr std::string_view invalid =
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.";
    if (!is_signed && !type.starts_with('u')) fail(invalid);
    width = static_cast<unsigned>(to_integer(type.substr(1), 1, is_signed ? 64 : 63, invalid));
    offset =
        place.starts_with('#') ? to_bit_offset(call, place.substr(1), width) : to_bit_offset(call, place);
  }

  // The number that the lowest bits stand for.
  std::int64_t wrap(std::uint64_t bits) const {
    const unsigned unused = 64 - width;
    bits <<= unused;
    return is_signed ? static_cast<std::int64_t>(bits) >> unused : static_cast<std::int64_t>(bits >> unused);
  }
  std::optional<std::int64_t> fit(Wide number, Overflow overflow) const {
    const std::int64_t wrapped = wrap(static_cast<std::uint64_t>(number));
    if (wrapped == number || overflow == Overflow::wrap) return wrapped;
    if (overflow == Overflow::fail) return std::nullopt;
    const Wide maximum = (Wide{1} << (is_signed ? width - 1 : width)) - 1;
    return static_cast<std::int64_t>(std::clamp<Wide>(number, is_signed ? -maximum - 1 : 0, maximum));
  }
  std::int64_t read(std::string_view bytes) const { return wrap(store::read_bits(bytes, offset, width)); }

  bool is_signed;
  unsigned width;
  std::size_t offset;
};

struct Step {
  Wide result_from(std::int64_t old) const {
    if (action == Action::increment) return Wide{old} + operand;
    // Setting an unsigned field to a negative number overflows upwards.
    return field.is_signed ? Wide{operand} : Wide{static_cast<std::uint64_t>(operand)};
  }

  Action action;
  Field field;
  std::int64_t operand;
  Overflow overflow;
};

Overflow to_overflow(std::string_view word) {
  if (is_keyword(word, "wrap")) return Overflow::wrap;
  if (is_keyword(word, "sat")) return Overflow::saturate;
  if (is_keyword(word, "fail")) return Overflow::fail;
  fail("ERR Invalid OVERFLOW type specified");
}

Action next_action(ArgumentReader& args) {
  if (args.accept("get", 2)) return Action::get;
  if (args.accept("set", 3)) return Action::set;
  if (args.accept("incrby", 3)) return Action::increment;
  fail(errors::syntax);
}

struct Program {
  explicit Program(Call& call) {
    ArgumentReader& args = call.args;
    Overflow overflow = Overflow::wrap;
    steps.reserve(args.remaining() / 3);
    while (!args.done()) {
      if (args.accept("overflow", 1)) {
        overflow = to_overflow(args.next());
        continue;
      }
      const Action action = next_action(args);
      const std::string_view type = args.next();
      const Field field(call, type, args.next());
      steps.push_back({action, field, action == Action::get ? 0 : args.next_integer(), overflow});
      if (action != Action::get) written_size = std::max(written_size, (field.offset + field.width + 7) / 8);
    }
  }

  std::vector<Step> steps;
  // The bytes that the writes need; zero if there are none.
  std::size_t written_size = 0;
};

void run_reads(Call& call, std::string_view name, const Program& program) {
  const auto string = call.read<String>(name);
  store::TextBuffer buffer;
  const std::string_view text = string ? string->text(buffer) : "";
  call.reply.array(program.steps.size());
  for (const Step& step : program.steps) call.reply.integer(step.field.read(text));
}

void run_writes(Call& call, std::string_view name, const Program& program) {
  auto string = call.write<String>(name);
  const bool grows = !string || string->size() < program.written_size;
  std::span<char> bytes = string.create().edit(program.written_size, program.written_size);
  std::int64_t changes = 0;
  call.reply.array(program.steps.size());
  for (const Step& step : program.steps) {
    const std::int64_t old = step.field.read({bytes.data(), bytes.size()});
    if (step.action == Action::get) {
      call.reply.integer(old);
    } else if (const auto number = step.field.fit(step.result_from(old), step.overflow)) {
      bytes = string->edit(step.field.offset / 8, (step.field.offset + step.field.width + 7) / 8);
      store::write_bits(bytes, step.field.offset, step.field.width, static_cast<std::uint64_t>(*number));
      changes += grows || *number != old ? 1 : 0;
      call.reply.integer(step.action == Action::set ? old : *number);
    } else {
      call.reply.null();
    }
  }
  if (changes > 0) {
    string.changed(events::setbit, changes);
  } else if (grows) {
    string.changed(events::unannounced);
  }
}

void bitfield(Call& call) {
  const std::string_view name = call.args.next();
  const Program program(call);
  if (program.written_size == 0) return run_reads(call, name, program);
  if (call.command.is(CommandFlag::readonly)) fail("ERR BITFIELD_RO only supports the GET subcommand");
  run_writes(call, name, program);
}

// A request that only reads needs only the right to read.
std::vector<KeyPosition> key_of_bitfield(Arguments arguments) {
  ArgumentReader args(arguments, 2);
  while (!args.done()) {
    if (args.accept("get", 2)) {
      args.take(2);
    } else if (args.accept("overflow", 1)) {
      args.next();
    } else {
      return {{1, KeyUse::rw_access_update}};
    }
  }
  return {{1, KeyUse::ro_access}};
}

}  // namespace

void add_bitfield_commands(CommandTable& table) {
  using enum CommandFlag;
  using enum KeyUse;
  table.add(
      Group::bitmap, AclCategory::bitmap,
      {
          {.name = "bitfield",
           .run = bitfield,
           .arity = -2,
           .flags = write | denyoom,
           .keys = {first_key(rw_access_update | variable_flags)},
           .syntax = "key [GET encoding offset | [OVERFLOW <WRAP | SAT | FAIL>] <SET encoding offset value | "
                     "INCRBY encoding offset increment> ...]",
           .summary = "Reads and changes integers of any width inside a string.",
           .find_keys = key_of_bitfield},
          {.name = "bitfield_ro",
           .run = bitfield,
           .arity = -2,
           .flags = readonly | fast,
           .keys = {first_key(ro_access)},
           .syntax = "key [GET encoding offset [GET encoding offset ...]]",
           .summary = "Reads integers of any width inside a string."},
      });
}

}  // namespace aerie

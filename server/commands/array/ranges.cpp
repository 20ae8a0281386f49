// The commands that list a range of an array.
#include <algorithm>
#include <limits>
#include <string>

#include "server/commands/array/common.h"

namespace aerie {
namespace {

using namespace array_commands;

// The reply has a null for each gap, so its size is not bounded by the array's.
constexpr std::uint64_t max_positions = 1'000'000;

void argetrange(Call& call) {
  const std::string_view key = call.args.next();
  const Index from = to_index(call.args.next());
  const Index to = to_index(call.args.next());
  const auto array = call.read<Array>(key);
  const std::uint64_t count = std::max(from, to) - std::min(from, to) + 1;
  if (count > max_positions) fail("ERR range exceeds maximum of " + std::to_string(max_positions) + " items");
  call.reply.array(count);
  reply_positions(call.reply, elements_of(array), from, to);
}

void arscan(Call& call) {
  const std::string_view key = call.args.next();
  const Index from = to_index(call.args.next());
  const Index to = to_index(call.args.next());
  std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
  if (!call.args.done()) {
    if (call.args.remaining() != 2) call.fail_arity();
    if (!call.args.accept("LIMIT")) fail(errors::syntax);
    limit = to_limit(call.args.next());
  }

  const auto array = call.read<Array>(key);
  const auto header = call.reply.defer();
  std::uint64_t count = 0;
  elements_of(array).walk(from, to, [&](Index index, Cell cell) {
    reply_element(call.reply, index, cell);
    return ++count < limit && !call.reply.abandoned();
  });
  call.reply.finish_array(header, count);
}

}  // namespace

void add_array_range_commands(CommandTable& table) {
  table.add(Group::array, AclCategory::array,
            {{.name = "argetrange",
              .run = argetrange,
              .arity = 4,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key start end",
              .summary = "Returns an element or a null for each index in a range of an array."},
             {.name = "arscan",
              .run = arscan,
              .arity = -4,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key start end [LIMIT limit]",
              .summary = "Returns the elements in a range of an array, with their indexes."}});
}

}  // namespace aerie

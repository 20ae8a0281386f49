// The commands that use an array's insert cursor.
#include <algorithm>

#include "server/commands/array/common.h"

namespace aerie {
namespace {

using namespace array_commands;

void arinsert(Call& call) {
  auto array = call.write<Array>(call.args.next());
  const Arguments texts = call.args.rest();
  if (array && texts.size() > max_index + 1 - array->cursor()) fail("ERR insert index overflow");
  array.create().insert(texts);
  array.changed(events::arinsert, std::ssize(texts));
  reply_index(call.reply, array->cursor() - 1);
}

void arring(Call& call) {
  const std::string_view key = call.args.next();
  const std::int64_t size = call.args.next_integer("ERR invalid size");
  if (size <= 0) fail("ERR size must be positive");
  const Arguments texts = call.args.rest();

  auto array = call.write<Array>(key);
  array.create().insert_in_ring(static_cast<std::uint64_t>(size), texts);
  array.changed(events::arring, std::ssize(texts));
  reply_index(call.reply, array->cursor() - 1);
}

void arnext(Call& call) {
  const auto array = call.read<Array>(call.args.next());
  const std::uint64_t cursor = array ? array->cursor() : 0;
  if (cursor > max_index) return call.reply.null();
  reply_index(call.reply, cursor);
}

void arseek(Call& call) {
  const std::string_view key = call.args.next();
  // Unlike an index it may be past the last, so that a cursor that is used up can be restored.
  const std::optional<std::uint64_t> cursor = parse_unsigned(call.args.next());
  if (!cursor) fail(invalid_index);

  auto array = call.write<Array>(key);
  if (!array) return call.reply.integer(0);
  array->seek(*cursor);
  array.changed(events::arseek);
  call.reply.integer(1);
}

void arlastitems(Call& call) {
  const std::string_view key = call.args.next();
  const std::int64_t wanted = call.args.next_integer("ERR invalid COUNT");
  if (wanted <= 0) return call.reply.array(0);
  if (call.args.remaining() > 1) call.fail_arity();
  const bool is_newest_first = call.args.accept("REV");
  call.args.expect_end();

  const auto array = call.read<Array>(key);
  if (!array) return call.reply.array(0);
  // It goes back from the cursor, gaps included, and from index 0 round to the array's end.
  const Tree& elements = elements_of(array);
  const std::uint64_t count = std::min(static_cast<std::uint64_t>(wanted), elements.count());
  const std::uint64_t length = elements.length();
  const std::uint64_t end = array->cursor() > 0 ? array->cursor() : length;
  const std::uint64_t after_wrap = std::min(count, end);
  const std::uint64_t before_wrap = count - after_wrap;

  call.reply.array(count);
  if (is_newest_first) {
    reply_positions(call.reply, elements, end - 1, end - after_wrap);
    if (before_wrap > 0) reply_positions(call.reply, elements, length - 1, length - before_wrap);
  } else {
    if (before_wrap > 0) reply_positions(call.reply, elements, length - before_wrap, length - 1);
    reply_positions(call.reply, elements, end - after_wrap, end - 1);
  }
}

}  // namespace

void add_array_cursor_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::array, AclCategory::array,
            {{.name = "arinsert",
              .run = arinsert,
              .arity = -3,
              .flags = write | denyoom | fast,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key value [value ...]",
              .summary = "Sets elements at an array's cursor, and moves it on."},
             {.name = "arring",
              .run = arring,
              .arity = -4,
              .flags = write | denyoom,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key size value [value ...]",
              .summary = "Adds elements to an array that is used as a ring buffer of the given size."},
             {.name = "arnext",
              .run = arnext,
              .arity = 2,
              .flags = readonly | fast,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key",
              .summary = "Returns the index at which ARINSERT would go on."},
             {.name = "arseek",
              .run = arseek,
              .arity = 3,
              .flags = write | fast,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key index",
              .summary = "Moves the cursor of ARINSERT and ARRING."},
             {.name = "arlastitems",
              .run = arlastitems,
              .arity = -3,
              .flags = readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key count [REV]",
              .summary = "Returns the elements just before an array's cursor."}});
}

}  // namespace aerie

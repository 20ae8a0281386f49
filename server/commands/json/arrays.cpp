#include <algorithm>
#include <vector>

#include "server/commands/json/family.h"
#include "server/commands/json/replies.h"
#include "server/commands/json/update.h"
#include "store/types/json/text_reader.h"

namespace aerie {
namespace {

using json::Kind;

std::int64_t next_index(Call& call) { return to_integer(call.args.next(), errors::json::not_integer); }

// Counting from the end if negative, and then kept between 0 and `maximum`.
std::size_t clamp_index(std::int64_t index, std::size_t length, std::size_t maximum) {
  if (index < 0) index = std::max<std::int64_t>(index + static_cast<std::int64_t>(length), 0);
  return std::min(static_cast<std::size_t>(index), maximum);
}

std::size_t insertion_point(std::int64_t index, std::size_t length) {
  if (index < 0) index += static_cast<std::int64_t>(length);
  if (index < 0 || static_cast<std::size_t>(index) > length) fail("ERR index out of bounds");
  return static_cast<std::size_t>(index);
}

// The remaining arguments go before `index`, or else at the end.
void add_elements(Call& call, std::string_view key, std::string_view path, std::optional<std::int64_t> index,
                  Event event) {
  std::vector<json::Fragment> values;
  std::size_t depth = 0;
  std::size_t memory = 0;
  for (const std::string_view text : call.args.rest()) {
    json::BuiltValue value = json::parse(text);
    depth = std::max(depth, value.depth);
    memory += value.ref().memory();
    values.push_back(std::move(value.fragment));
  }
  Update update(call, key, path);
  for (const json::Match& match : update.matches()) {
    if (match.value.is(Kind::array) && match.depth + 1 + depth > json::max_depth)
      fail(errors::json::too_deep);
  }
  std::size_t arrays_left = update.count_of(Kind::array);
  update.expect_growth(arrays_left * memory);
  update.budget().allow_for(memory);
  update.budget().spend(arrays_left * values.size() * 4 * json::Budget::per_value);
  update.change_and_reply_lengths(Kind::array, errors::json::no_array, event, [&](json::Fragment& array) {
    std::size_t position = index ? insertion_point(*index, array.ref().length()) : array.ref().length();
    const bool is_last = --arrays_left == 0;
    for (json::Fragment& value : values)
      json::insert_element(array, position++, is_last ? std::move(value) : json::Fragment::copy(value.ref()));
    return array.ref().length();
  });
}

void append(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view path = call.args.next();
  if (call.args.done()) call.fail_arity();
  add_elements(call, key, path, std::nullopt, events::json_arrappend);
}

void insert(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view path = call.args.next();
  add_elements(call, key, path, next_index(call), events::json_arrinsert);
}

void pop(Call& call) {
  const std::string_view key = call.args.next();
  JsonFormat format = JsonFormat::strings;
  if (call.args.accept("FORMAT", 1)) format = to_json_format(call, call.args.next(), format);
  const std::string_view path = next_path_or_root(call);
  if (format != JsonFormat::strings && json::Path::is_legacy(path))
    fail("Legacy paths are supported only with FORMAT STRINGS");
  // RedisJSON takes anything but a number for the default.
  const std::int64_t index = call.args.done() ? -1 : parse_integer(call.args.next()).value_or(-1);

  Update update(call, key, path);
  std::vector<json::Fragment> popped(update.matches().size());
  update.change_each(Kind::array, [&](std::size_t match, json::Fragment& array) {
    const std::size_t length = array.ref().length();
    if (length == 0) return;
    const std::size_t position = clamp_index(index, length, length - 1);
    popped[match] = json::Fragment::share(json::slot_at(array.ref(), position));
    json::erase_elements(array, position, 1);
  });
  update.reply_each(Kind::array, errors::json::no_array, [&](std::size_t match) {
    if (popped[match].empty()) return call.reply.null();
    reply_json(call.reply, popped[match].ref(), format, update.budget());
  });
  if (std::ranges::all_of(popped, &json::Fragment::empty)) return;
  // The commit then has the last reference to a big element, and frees it in steps.
  popped.clear();
  update.commit(events::json_arrpop);
}

void trim(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view path = call.args.next();
  const std::int64_t start = next_index(call);
  const std::int64_t stop = next_index(call);
  Update update(call, key, path);
  update.change_and_reply_lengths(
      Kind::array, errors::json::no_array, events::json_arrtrim, [&](json::Fragment& array) {
        const std::size_t length = array.ref().length();
        const std::size_t end = length == 0 ? 0 : clamp_index(stop, length, length - 1) + 1;
        json::erase_elements(array, end, length - end);
        json::erase_elements(array, 0, clamp_index(start, length, end));
        return array.ref().length();
      });
}

std::int64_t index_in(json::Ref array, json::Ref wanted, std::int64_t start, std::int64_t stop,
                      json::Budget& budget) {
  const std::size_t length = array.length();
  if (length == 0) return -1;
  const std::size_t end = stop == 0 ? length : clamp_index(stop, length, length);
  for (json::Slots slots(array, clamp_index(start, length, length - 1)); slots.position() < end;) {
    const json::Ref element = slots.next();
    budget.spend(json::Budget::per_value + std::min(element.memory(), wanted.memory()));
    if (json::are_equal(element, wanted)) return static_cast<std::int64_t>(slots.position() - 1);
  }
  return -1;
}

void find_index(Call& call) {
  const std::string_view name = call.args.next();
  const std::string_view path = call.args.next();
  const json::BuiltValue wanted = json::parse(call.args.next());
  const std::int64_t start = call.args.done() ? 0 : next_index(call);
  const std::int64_t stop = call.args.done() ? 0 : next_index(call);
  if (!call.args.done()) call.fail_arity();
  const KeyReader key = call.read(name);
  const json::Document* document = document_of(key);
  if (!document) fail(errors::json::no_path);
  Selection found(call, *document, path);
  found.reply_each(
      call.reply, Kind::array, {errors::json::no_path, "WRONGTYPE wrong type of path value - expected array"},
      [&](json::Ref array) { call.reply.integer(index_in(array, wanted.ref(), start, stop, found.budget)); });
}

}  // namespace

void add_json_array_commands(CommandTable& table) {
  table.add(Group::module, AclCategory::json,
            {{.name = "json.arrappend",
              .run = json_handler<append>,
              .arity = -3,
              .flags = CommandFlag::write | CommandFlag::denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key path value [value ...]",
              .summary = "Appends values to the arrays at a path.",
              .acl = AclCategory::write,
              .prefetch = prefetch_document},
             {.name = "json.arrinsert",
              .run = json_handler<insert>,
              .arity = -5,
              .flags = CommandFlag::write | CommandFlag::denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key path index value [value ...]",
              .summary = "Inserts values before an index of the arrays at a path.",
              .acl = AclCategory::write,
              .prefetch = prefetch_document},
             {.name = "json.arrpop",
              .run = json_handler<pop>,
              .arity = -2,
              .flags = CommandFlag::write,
              .keys = {first_key(KeyUse::rw_access_remove)},
              .syntax = "key [FORMAT <STRINGS | EXPAND1 | EXPAND>] [path [index]]",
              .summary = "Removes and returns an element of each array at a path.",
              .acl = AclCategory::write,
              .prefetch = prefetch_document},
             {.name = "json.arrtrim",
              .run = json_handler<trim>,
              .arity = 5,
              .flags = CommandFlag::write,
              .keys = {first_key(KeyUse::rw_remove)},
              .syntax = "key path start stop",
              .summary = "Keeps only a range of the arrays at a path.",
              .acl = AclCategory::write,
              .prefetch = prefetch_document},
             {.name = "json.arrindex",
              .run = json_handler<find_index>,
              .arity = -4,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key path value [start [stop]]",
              .summary = "Returns the first index of a value in each array at a path.",
              .acl = AclCategory::read,
              .prefetch = prefetch_document}});
}

}  // namespace aerie

// The commands that read, write and delete elements by their indexes.
#include <algorithm>

#include "server/commands/array/common.h"

namespace aerie {
namespace {

using namespace array_commands;

// Every `step`th word, before anything changes.
void check_indexes(Arguments words, std::size_t step = 1) {
  for (std::size_t at = 0; at < words.size(); at += step) to_index(words[at]);
}

void arget(Call& call) {
  const auto array = call.read<Array>(call.args.next());
  reply_cell(call.reply, elements_of(array).find(to_index(call.args.next())));
}

void armget(Call& call) {
  const auto array = call.read<Array>(call.args.next());
  const Arguments indexes = call.args.rest();
  check_indexes(indexes);
  call.reply.array(indexes.size());
  for (const std::string_view index : indexes)
    reply_cell(call.reply, elements_of(array).find(to_index(index)));
}

void arset(Call& call) {
  const std::string_view key = call.args.next();
  Index index = to_index(call.args.next());
  const Arguments texts = call.args.rest();
  if (texts.size() - 1 > max_index - index) fail("ERR array index overflow");

  auto array = call.write<Array>(key);
  Array view = array.create();
  std::int64_t added = 0;
  for (const std::string_view text : texts) added += view.elements().set(index++, text);
  array.changed(events::arset, std::ssize(texts));
  call.reply.integer(added);
}

void armset(Call& call) {
  const std::string_view key = call.args.next();
  const Arguments pairs = call.args.rest();
  if (pairs.size() % 2 != 0) call.fail_arity();
  check_indexes(pairs, 2);

  auto array = call.write<Array>(key);
  Array view = array.create();
  std::int64_t added = 0;
  for (std::size_t at = 0; at < pairs.size(); at += 2)
    added += view.elements().set(to_index(pairs[at]), pairs[at + 1]);
  array.changed(events::armset, std::ssize(pairs) / 2);
  call.reply.integer(added);
}

// Each range is `step` words: one index, or its two ends.
void delete_ranges(Call& call, std::size_t step, Event event) {
  const std::string_view key = call.args.next();
  const Arguments words = call.args.rest();
  if (words.size() % step != 0) call.fail_arity();
  check_indexes(words);

  auto array = call.write<Array>(key);
  std::int64_t removed = 0;
  for (std::size_t at = 0; array && at < words.size(); at += step) {
    const Index from = to_index(words[at]);
    const Index to = to_index(words[at + step - 1]);
    removed += static_cast<std::int64_t>(array->elements().erase(std::min(from, to), std::max(from, to)));
  }
  if (removed > 0) array.changed(event, removed);
  call.reply.integer(removed);
}

void ardel(Call& call) { delete_ranges(call, 1, events::ardel); }
void ardelrange(Call& call) { delete_ranges(call, 2, events::ardelrange); }

}  // namespace

void add_array_element_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::array, AclCategory::array,
            {{.name = "arget",
              .run = arget,
              .arity = 3,
              .flags = readonly | fast,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key index",
              .summary = "Returns the element at an index of an array.",
              .prefetch = prefetch_element},
             {.name = "armget",
              .run = armget,
              .arity = -3,
              .flags = readonly | fast,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key index [index ...]",
              .summary = "Returns the elements at several indexes of an array.",
              .prefetch = prefetch_element},
             {.name = "arset",
              .run = arset,
              .arity = -4,
              .flags = write | denyoom | fast,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key index value [value ...]",
              .summary = "Sets consecutive elements of an array, from an index on.",
              .prefetch = prefetch_element},
             {.name = "armset",
              .run = armset,
              .arity = -4,
              .flags = write | denyoom | fast,
              .keys = {first_key(KeyUse::rw_update)},
              .syntax = "key index value [index value ...]",
              .summary = "Sets the elements at several indexes of an array.",
              .prefetch = prefetch_element},
             {.name = "ardel",
              .run = ardel,
              .arity = -3,
              .flags = write | fast,
              .keys = {first_key(KeyUse::rw_remove)},
              .syntax = "key index [index ...]",
              .summary = "Deletes elements of an array. The others keep their indexes.",
              .prefetch = prefetch_element},
             {.name = "ardelrange",
              .run = ardelrange,
              .arity = -4,
              .flags = write,
              .keys = {first_key(KeyUse::rw_remove)},
              .syntax = "key start end [start end ...]",
              .summary = "Deletes the elements in ranges of an array's indexes."}});
}

}  // namespace aerie

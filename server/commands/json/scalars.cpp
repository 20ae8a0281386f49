#include <optional>
#include <vector>

#include "server/commands/json/family.h"
#include "server/commands/json/replies.h"
#include "server/commands/json/update.h"
#include "store/types/json/text_reader.h"

namespace aerie {
namespace {

using json::Kind;

json::Number to_json_number(std::string_view word) {
  if (const std::optional<std::int64_t> integer = parse_integer(word)) return *integer;
  const json::BuiltValue value = json::parse(word);
  if (!value.ref().is(Kind::number)) fail("bad input number");
  return value.ref().number();
}

// For each match, the new number if it is one.
using Results = std::span<const std::optional<json::Number>>;

void reply_results(Call& call, Update& update, Results results) {
  if (call.reply.resp3()) {
    call.reply.array(results.size());
    for (const std::optional<json::Number>& result : results) {
      if (result) {
        reply_number(call.reply, *result);
      } else {
        call.reply.null();
      }
    }
    return;
  }
  json::NumberText buffer;
  if (update.is_legacy()) {
    const std::size_t last =
        update.last_of(Kind::number, "ERR Path does not exist or does not contains a number");
    return call.reply.bulk(json::print(*results[last], buffer));
  }
  json::SmallVector<char, 64> text;
  text.push_back('[');
  for (const std::optional<json::Number>& result : results) {
    if (text.size() > 1) text.push_back(',');
    text.append(result ? json::print(*result, buffer) : std::string_view("null"));
  }
  text.push_back(']');
  call.reply.bulk({text.begin(), text.size()});
}

// The operand is read only if some match is a number.
void calculate(Call& call, json::Arithmetic operation, Event event) {
  const std::string_view key = call.args.next();
  Update update(call, key, call.args.next());
  const json::Matches& matches = update.matches();
  const json::Number operand =
      update.count_of(Kind::number) > 0 ? to_json_number(call.args.next()) : json::Number();
  if (matches.size() == 1 && matches[0].value.is(Kind::number)) {
    const json::Ref old = matches[0].value;
    const std::optional<json::Number> result = json::calculate(old.number(), operation, operand);
    const json::PackedNumber packed(*result, old.size());
    if (!update.try_overwrite(packed.ref()))
      update.change(matches[0], [&](json::Fragment& value) { value = json::Fragment::share(packed.ref()); });
    reply_results(call, update, {&result, 1});
  } else {
    std::vector<std::optional<json::Number>> results(matches.size());
    update.change_each(Kind::number, [&](std::size_t index, json::Fragment& value) {
      results[index] = json::calculate(value.ref().number(), operation, operand);
      value = json::Fragment::number(*results[index]);
    });
    reply_results(call, update, results);
  }
  update.commit(event);
}

void increment(Call& call) { calculate(call, json::Arithmetic::add, events::json_numincrby); }
void multiply(Call& call) { calculate(call, json::Arithmetic::multiply, events::json_nummultby); }
void raise_to_power(Call& call) { calculate(call, json::Arithmetic::power, events::json_numpowby); }

void toggle(Call& call) {
  const std::string_view key = call.args.next();
  Update update(call, key, call.args.next());
  std::vector<bool> results(update.matches().size());
  update.change_each(Kind::boolean, [&](std::size_t index, json::Fragment& value) {
    results[index] = !value.ref().boolean();
    value = json::Fragment::boolean(results[index]);
  });
  update.reply_each(Kind::boolean, "ERR Path does not exist or not a bool", [&](std::size_t index) {
    if (update.is_legacy()) {
      call.reply.bulk(results[index] ? "true" : "false");
    } else {
      call.reply.integer(results[index] ? 1 : 0);
    }
  });
  update.commit(events::json_toggle);
}

// The suffix is read only if some match is a string.
void append_to_strings(Call& call) {
  const std::string_view key = call.args.next();
  Update update(call, key, call.args.remaining() > 1 ? call.args.next() : ".");
  json::BuiltValue suffix;
  if (const std::size_t count = update.count_of(Kind::string); count > 0) {
    suffix = json::parse(call.args.next());
    if (!suffix.ref().is(Kind::string)) fail(errors::json::expected_string);
    update.expect_growth(count * suffix.ref().text().size());
  }
  update.change_and_reply_lengths(Kind::string, "ERR Path does not exist or not a string",
                                  events::json_strappend, [&](json::Fragment& value) {
                                    update.budget().spend(value.ref().text().size());
                                    value = json::Fragment::string(value.ref().text(), suffix.ref().text());
                                    return value.ref().text().size();
                                  });
}

CommandRow arithmetic_row(std::string_view name, void (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = 4,
          .flags = CommandFlag::write,
          .keys = {first_key(KeyUse::rw_access_update)},
          .syntax = "key path value",
          .summary = summary,
          .prefetch = prefetch_document};
}

}  // namespace

void add_json_scalar_commands(CommandTable& table) {
  table.add(Group::module, AclCategory::json | AclCategory::write,
            {arithmetic_row("json.numincrby", json_handler<increment>, "Adds to the numbers at a path."),
             arithmetic_row("json.nummultby", json_handler<multiply>, "Multiplies the numbers at a path."),
             arithmetic_row("json.numpowby", json_handler<raise_to_power>,
                            "Raises the numbers at a path to a power."),
             {.name = "json.toggle",
              .run = json_handler<toggle>,
              .arity = 3,
              .flags = CommandFlag::write,
              .keys = {first_key(KeyUse::rw_access_update)},
              .syntax = "key path",
              .summary = "Inverts the booleans at a path.",
              .prefetch = prefetch_document},
             {.name = "json.strappend",
              .run = json_handler<append_to_strings>,
              .arity = -3,
              .flags = CommandFlag::write | CommandFlag::denyoom,
              .keys = {first_key(KeyUse::rw_insert)},
              .syntax = "key [path] value",
              .summary = "Appends to the strings at a path.",
              .prefetch = prefetch_document}});
}

}  // namespace aerie

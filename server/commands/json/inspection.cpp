#include <vector>

#include "server/commands/json/common.h"
#include "server/commands/json/family.h"
#include "server/commands/json/replies.h"

namespace aerie {
namespace {

using json::Kind;

std::string_view type_name(json::Ref value) {
  switch (value.kind()) {
    case Kind::null: return "null";
    case Kind::boolean: return "boolean";
    case Kind::number: return std::holds_alternative<double>(value.number()) ? "number" : "integer";
    case Kind::string: return "string";
    case Kind::array: return "array";
    case Kind::object: break;
  }
  return "object";
}

void type(Call& call) {
  const KeyReader key = call.read(call.args.next());
  const json::Document* document = document_of(key);
  if (call.reply.resp3()) call.reply.array(1);
  if (!document) return call.reply.null();
  const Selection found(call, *document, next_path_or_root(call));
  if (found.path.is_legacy()) {
    if (found.matches.empty()) return call.reply.null();
    return call.reply.bulk(type_name(found.matches[0].value));
  }
  call.reply.array(found.matches.size());
  for (const json::Match& match : found.matches) call.reply.bulk(type_name(match.value));
}

// The commands that take a key and perhaps a path, and are about one kind of value.
struct Inspection {
  Kind kind;
  Selection::LegacyErrors legacy;
  // A legacy path gets null instead.
  std::string_view no_key = errors::json::no_key;
};

template <class ReplyOne>
void inspect(Call& call, const Inspection& inspection, ReplyOne reply_one) {
  const KeyReader key = call.read(call.args.next());
  const std::string_view path = next_path_or_root(call);
  const json::Document* document = document_of(key);
  if (!document) {
    if (!json::Path::is_legacy(path)) fail(inspection.no_key);
    return call.reply.null();
  }
  Selection found(call, *document, path);
  found.reply_each(call.reply, inspection.kind, inspection.legacy,
                   [&](json::Ref value) { reply_one(value, found.budget); });
}

void reply_lengths(Call& call, const Inspection& inspection) {
  inspect(call, inspection, [&](json::Ref value, json::Budget& /*budget*/) {
    call.reply.integer(
        static_cast<std::int64_t>(value.is(Kind::string) ? value.text().size() : value.length()));
  });
}

void string_length(Call& call) {
  reply_lengths(call, {Kind::string, {errors::json::no_path, errors::json::expected_string}});
}

void array_length(Call& call) {
  reply_lengths(call, {Kind::array, {errors::json::no_path, errors::json::no_array}});
}

void object_length(Call& call) {
  reply_lengths(call, {Kind::object,
                       {.wrong_kind = "WRONGTYPE wrong type of path value - expected object"},
                       errors::json::no_object});
}

void object_keys(Call& call) {
  inspect(call, {Kind::object, {.wrong_kind = errors::json::no_object}},
          [&](json::Ref object, json::Budget& budget) {
            call.reply.array(object.length());
            for (json::Slots slots(object); !slots.done(); slots.next())
              reply_string(call.reply, slots.next(), budget);
          });
}

void debug_memory(Call& call) {
  if (call.args.done()) call.fail_arity();
  const KeyReader key = call.read(call.args.next());
  const std::string_view path = next_path_or_root(call);
  const json::Document* document = document_of(key);
  if (!document) {
    if (json::Path::is_legacy(path)) return call.reply.integer(0);
    return call.reply.array(0);
  }
  const Selection found(call, *document, path);
  const auto reply_size = [&](const json::Match& match) {
    call.reply.integer(static_cast<std::int64_t>(match.value.memory()));
  };
  if (found.path.is_legacy()) {
    if (found.matches.empty()) fail(errors::json::no_path);
    return reply_size(found.matches[0]);
  }
  call.reply.array(found.matches.size());
  for (const json::Match& match : found.matches) reply_size(match);
}

// As in RedisJSON, these are no subcommands to COMMAND or to access control.
void debug(Call& call) {
  if (call.args.accept("MEMORY")) return debug_memory(call);
  if (!call.args.accept("HELP")) fail("ERR unknown subcommand - try `JSON.DEBUG HELP`");
  call.reply.array(2);
  call.reply.bulk("MEMORY <key> [path] - reports memory usage");
  call.reply.bulk("HELP                - this message");
}

std::vector<KeyPosition> find_debug_keys(Arguments arguments) {
  if (arguments.size() < 3 || !is_keyword(arguments[1], "MEMORY")) return {};
  return {{2, KeyUse::ro}};
}

CommandRow inspection_row(std::string_view name, void (*run)(Call&), KeyUse use, std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -2,
          .flags = CommandFlag::readonly,
          .keys = {first_key(use)},
          .syntax = "key [path]",
          .summary = summary,
          .prefetch = prefetch_document};
}

}  // namespace

void add_json_inspection_commands(CommandTable& table) {
  table.add(Group::module, AclCategory::json | AclCategory::read,
            {inspection_row("json.type", json_handler<type>, KeyUse::ro,
                            "Returns the types of the values at a path."),
             inspection_row("json.strlen", json_handler<string_length>, KeyUse::ro,
                            "Returns the lengths of the strings at a path, in bytes."),
             inspection_row("json.arrlen", json_handler<array_length>, KeyUse::ro,
                            "Returns the lengths of the arrays at a path."),
             inspection_row("json.objlen", json_handler<object_length>, KeyUse::ro,
                            "Returns the numbers of members of the objects at a path."),
             inspection_row("json.objkeys", json_handler<object_keys>, KeyUse::ro_access,
                            "Returns the names of the members of the objects at a path."),
             {.name = "json.debug",
              .run = json_handler<debug>,
              .arity = -2,
              .flags = CommandFlag::readonly,
              .syntax = "<MEMORY key [path] | HELP>",
              .summary = "Returns the bytes that the values at a path take.",
              .find_keys = find_debug_keys}});
}

}  // namespace aerie

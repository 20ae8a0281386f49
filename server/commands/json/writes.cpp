#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "server/commands/json/assignment.h"
#include "server/commands/json/family.h"
#include "server/commands/json/update.h"
#include "store/types/json/text_reader.h"

namespace aerie {
namespace {

using json::Kind;
using Mode = Assignment::Mode;

constexpr std::string_view not_at_root = "ERR new objects must be created at the root";

// Makes the key if it is missing.
void commit(KeyWriter& key, json::Revision revision) {
  if (!key) key.put(store::OwnedValue(store::Type::json));
  document_of(key)->commit(std::move(revision));
}

void assign(Call& call, std::string_view name, std::string_view path_text, json::BuiltValue value, Mode mode,
            Event event) {
  KeyWriter key = call.write(name);
  const json::Document* document = document_of(key);
  const json::Path path(path_text);
  if (!document) {
    if (mode == Mode::set_if_present) return call.reply.null();
    if (!path.is_root()) return call.fail_on_return(not_at_root);
    mode = Mode::set;
  }
  json::Revision revision = document ? json::Revision(*document) : json::Revision();
  json::Budget budget = budget_for(call, revision.memory());
  if (!Assignment{path, std::move(value), mode}.apply(revision, budget)) return call.reply.null();
  commit(key, std::move(revision));
  key.changed(event);
  call.reply.ok();
}

std::string_view next_option_value(Call& call) {
  if (call.args.done()) call.fail_arity();
  return call.args.next();
}

// Both words stand for JSON text.
bool accept_format(Call& call) {
  if (!call.args.accept("FORMAT")) return false;
  const std::string_view format = next_option_value(call);
  if (!is_keyword(format, "JSON") && !is_keyword(format, "STRING")) fail("ERR wrong format");
  return true;
}

json::Precision to_precision(std::string_view word) {
  if (is_keyword(word, "FP16")) return json::Precision::fp16;
  if (is_keyword(word, "BF16")) return json::Precision::bf16;
  if (is_keyword(word, "FP32")) return json::Precision::fp32;
  if (is_keyword(word, "FP64")) return json::Precision::fp64;
  fail("ERR invalid FPHA type");
}

void set(Call& call) {
  const Arguments words = call.args.take(3);
  Mode mode = Mode::set;
  std::optional<json::Precision> precision;
  while (!call.args.done()) {
    if (mode == Mode::set && call.args.accept("NX")) {
      mode = Mode::set_if_missing;
    } else if (mode == Mode::set && call.args.accept("XX")) {
      mode = Mode::set_if_present;
    } else if (call.args.accept("FPHA")) {
      precision = to_precision(next_option_value(call));
    } else if (!accept_format(call)) {
      fail(errors::syntax);
    }
  }
  assign(call, words[0], words[1], json::parse(words[2], precision), mode, events::json_set);
}

void merge(Call& call) {
  const Arguments words = call.args.take(3);
  while (accept_format(call)) continue;
  call.args.expect_end();
  assign(call, words[0], words[1], json::parse(words[2]), Mode::merge, events::json_merge);
}

// All revisions are made before the first is committed.
void mset(Call& call) {
  if (call.args.remaining() % 3 != 0) call.fail_arity();
  std::map<std::string_view, json::Revision> revisions;
  std::vector<std::string_view> changed;
  json::Budget budget = budget_for(call, 0);
  while (!call.args.done()) {
    const std::string_view name = call.args.next();
    KeyWriter key = call.write(name);
    const json::Document* document = document_of(key);
    const json::Path path(call.args.next());
    if (!document && !path.is_root()) fail(not_at_root);
    json::Revision& revision =
        (document ? revisions.try_emplace(name, *document) : revisions.try_emplace(name)).first->second;
    budget.allow_for(revision.memory());
    if (Assignment{path, json::parse(call.args.next())}.apply(revision, budget)) changed.push_back(name);
  }
  for (const std::string_view name : changed) {
    KeyWriter key = call.write(name);
    if (const auto pending = revisions.extract(name)) commit(key, std::move(pending.mapped()));
    key.changed(events::json_mset);
  }
  call.reply.ok();
}

void del(Call& call) {
  KeyWriter key = call.write(call.args.next());
  json::Document* document = document_of(key);
  if (!document) return call.reply.integer(0);
  Selection found(call, *document, next_path_or_root(call), json::Matches::Purpose::write);
  found.matches.keep_outermost();
  call.reply.integer(static_cast<std::int64_t>(found.matches.size()));
  if (found.matches.empty()) return;
  bool is_emptied = found.path.is_root();
  if (!is_emptied) {
    json::Revision revision(*document);
    for (const json::Match& match : found.matches) revision.remove(found.matches.location_of(match));
    is_emptied = revision.root().length() == 0;
    if (!is_emptied) document->commit(std::move(revision));
  }
  if (is_emptied) key.erase();
  key.changed(events::json_del);
}

bool can_be_cleared(json::Ref value) {
  if (value.is_container()) return value.length() > 0;
  return value.is(Kind::number) && json::to_double(value.number()) != 0;
}

void clear(Call& call) {
  const std::string_view key = call.args.next();
  const std::string_view path = next_path_or_root(call);
  if (!call.args.done()) call.fail_arity();
  Update update(call, key, path);
  update.matches().keep_outermost();
  std::int64_t count = 0;
  for (const json::Match& match : update.matches()) {
    if (!can_be_cleared(match.value)) continue;
    update.change(match, [](json::Fragment& value) {
      value = value.ref().is_container() ? json::Fragment::container(value.ref().kind())
                                         : json::Fragment::number(std::int64_t{0});
    });
    ++count;
  }
  update.commit(events::json_clear);
  call.reply.integer(count);
}

CommandRow removal_row(std::string_view name, void (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = -2,
          .flags = CommandFlag::write,
          .keys = {first_key(KeyUse::rw_remove)},
          .syntax = "key [path]",
          .summary = summary,
          .prefetch = prefetch_document};
}

}  // namespace

void add_json_write_commands(CommandTable& table) {
  table.add(
      Group::module, AclCategory::json | AclCategory::write,
      {{.name = "json.set",
        .run = json_handler<set>,
        .arity = -4,
        .flags = CommandFlag::write | CommandFlag::denyoom,
        .keys = {first_key(KeyUse::rw_update)},
        .syntax = "key path value [NX | XX] [FPHA <FP16 | BF16 | FP32 | FP64>]",
        .summary = "Sets a document, or the values at a path of one.",
        .prefetch = prefetch_document},
       {.name = "json.mset",
        .run = json_handler<mset>,
        .arity = -4,
        .flags = CommandFlag::write | CommandFlag::denyoom,
        .keys = {keys_from(1, KeyUse::rw_update, -1, 3)},
        .syntax = "key path value [key path value ...]",
        .summary = "Sets values in several documents at once."},
       {.name = "json.merge",
        .run = json_handler<merge>,
        .arity = -4,
        .flags = CommandFlag::write | CommandFlag::denyoom,
        .keys = {first_key(KeyUse::rw_update)},
        .syntax = "key path value",
        .summary = "Applies a merge patch to the values at a path.",
        .prefetch = prefetch_document},
       removal_row("json.del", json_handler<del>, "Deletes a document, or the values at a path of one."),
       removal_row("json.forget", json_handler<del>, "The same as JSON.DEL."),
       removal_row("json.clear", json_handler<clear>,
                   "Empties the containers at a path, and sets the numbers there to 0.")});
}

}  // namespace aerie

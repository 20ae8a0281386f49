#include <algorithm>
#include <set>
#include <vector>

#include "server/commands/json/common.h"
#include "server/commands/json/family.h"
#include "server/commands/json/replies.h"
#include "store/types/json/printer.h"
#include "store/types/json/text_reader.h"

namespace aerie {
namespace {

using json::Kind;

struct GetOptions {
  explicit GetOptions(Call& call) {
    const auto option_value = [&call] {
      if (call.args.done()) call.fail_arity();
      if (!json::is_utf8(call.args.peek())) fail("Couldn't parse as UTF-8 string");
      return call.args.next();
    };
    // RedisJSON stops at a word that is not UTF-8.
    while (!call.args.done() && json::is_utf8(call.args.peek())) {
      const std::string_view word = call.args.next();
      if (is_keyword(word, "INDENT")) {
        layout.indent = option_value();
      } else if (is_keyword(word, "NEWLINE")) {
        layout.newline = option_value();
      } else if (is_keyword(word, "SPACE")) {
        layout.space = option_value();
      } else if (is_keyword(word, "FORMAT")) {
        format = to_json_format(call, option_value(), JsonFormat::string);
      } else if (!is_keyword(word, "NOESCAPE")) {
        paths.push_back(word);
      }
    }
    if (paths.empty()) paths.push_back(".");
  }

  json::Layout layout;
  JsonFormat format = JsonFormat::string;
  json::SmallVector<std::string_view, 8> paths;
};

void print_matches(json::Printer& printer, const json::Matches& matches, bool is_legacy) {
  if (is_legacy) {
    if (matches.empty()) fail(errors::json::no_path);
    return printer.value(matches[0].value);
  }
  printer.open(Kind::array);
  for (const json::Match& match : matches) printer.value(match.value);
  printer.close(Kind::array);
}

// False if it is not valid.
bool try_parse(std::optional<json::Path>& path, std::string_view text) try {
  path.emplace(text);
  return true;
} catch (const json::Refusal&) {
  return false;
}

// An object with a member for each path. One path with `$` has all be answered that way.
void print_by_path(json::Printer& printer, json::Ref root, Arguments paths, json::Budget& budget) {
  const bool is_legacy = std::ranges::all_of(paths, [](auto text) { return json::Path::is_legacy(text); });
  std::set<std::string_view> printed;
  printer.open(Kind::object);
  for (const std::string_view text : paths) {
    if (!printed.insert(text).second) continue;
    std::optional<json::Path> path;
    if (!try_parse(path, text)) {
      if (is_legacy) fail(errors::json::no_path);
      continue;
    }
    printer.name(text);
    print_matches(printer, json::Matches(root, path->steps(), budget), is_legacy);
  }
  printer.close(Kind::object);
}

void reply_expanded(Call& call, json::Ref root, const GetOptions& options, json::Budget& budget) {
  call.reply.array(options.paths.size());
  for (const std::string_view text : options.paths) {
    const json::Matches matches(root, json::Path(text).steps(), budget);
    call.reply.array(matches.size());
    for (const json::Match& match : matches) reply_json(call.reply, match.value, options.format, budget);
  }
}

void get(Call& call) {
  const std::string_view name = call.args.next();
  const GetOptions options(call);
  const KeyReader key = call.read(name);
  const json::Document* document = document_of(key);
  if (!document) return call.reply.null();
  json::Budget budget = budget_for(call, document->root_node().memory);
  if (options.format != JsonFormat::string) return reply_expanded(call, document->root(), options, budget);
  json::Printer printer(budget, options.layout);
  if (options.paths.size() == 1) {
    const json::Path path(options.paths[0]);
    const json::Matches matches(document->root(), path.steps(), budget);
    if (path.is_legacy() && matches.empty()) return call.fail_on_return(errors::json::no_path);
    print_matches(printer, matches, path.is_legacy());
  } else {
    print_by_path(printer, document->root(), options.paths.view(), budget);
  }
  call.reply.bulk(printer.text());
}

void reply_for_key(Call& call, const json::Document& document, const json::Path& path, json::Budget& budget) {
  budget.allow_for(document.root_node().memory);
  const json::Matches matches(document.root(), path.steps(), budget);
  if (path.is_legacy() && matches.empty()) return call.reply.null();
  json::Printer printer(budget);
  print_matches(printer, matches, path.is_legacy());
  call.reply.bulk(printer.text());
}

void mget(Call& call) {
  const Arguments names = call.args.take(call.args.remaining() - 1);
  std::optional<json::Path> path;
  const bool is_valid = try_parse(path, call.args.next());
  json::Budget budget = budget_for(call, 0);
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    const KeyReader key = call.read(name);
    if (is_valid && key && key.type() == store::Type::json) {
      reply_for_key(call, *document_of(key), *path, budget);
    } else {
      call.reply.null();
    }
  }
}

// RedisJSON declares only the first. Access control, tracking and Cluster need all.
std::vector<KeyPosition> find_mget_keys(Arguments arguments) {
  std::vector<KeyPosition> keys;
  for (std::size_t index = 1; index + 1 < arguments.size(); ++index)
    keys.push_back({index, KeyUse::ro_access});
  return keys;
}

void resp(Call& call) {
  const KeyReader key = call.read(call.args.next());
  const json::Document* document = document_of(key);
  if (!document) return call.reply.null();
  Selection found(call, *document, next_path_or_root(call));
  if (found.path.is_legacy()) {
    if (found.matches.empty()) fail(errors::json::no_path);
    return reply_as_lists(call.reply, found.matches[0].value, found.budget);
  }
  call.reply.array(found.matches.size());
  for (const json::Match& match : found.matches) reply_as_lists(call.reply, match.value, found.budget);
}

}  // namespace

void add_json_read_commands(CommandTable& table) {
  table.add(Group::module, AclCategory::json | AclCategory::read,
            {{.name = "json.get",
              .run = json_handler<get>,
              .arity = -2,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key [INDENT indent] [NEWLINE newline] [SPACE space] [FORMAT <STRING | EXPAND1 | "
                        "EXPAND>] [path [path ...]]",
              .summary = "Returns the values at paths of a document, as JSON.",
              .prefetch = prefetch_document},
             {.name = "json.mget",
              .run = json_handler<mget>,
              .arity = -3,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key [key ...] path",
              .summary = "Returns the values at one path of several documents, as JSON.",
              .prefetch = prefetch_document,
              .find_keys = find_mget_keys},
             {.name = "json.resp",
              .run = json_handler<resp>,
              .arity = -2,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key [path]",
              .summary = "Returns the values at a path, as nested arrays.",
              .prefetch = prefetch_document}});
}

}  // namespace aerie

#include "server/commands/admin/command_replies.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/acl/categories.h"
#include "server/commands/admin/syntax_tree.h"
#include "server/config/built_in_modules.h"

namespace aerie {
namespace {

using protocol::ReplyWriter;
using Names = std::span<const char* const>;

// The first two are in the order of their enums' bits.
constexpr std::array flag_names{"write",   "readonly",          "denyoom",          "admin",
                                "pubsub",  "noscript",          "blocking",         "loading",
                                "stale",   "skip_monitor",      "skip_slowlog",     "fast",
                                "no_auth", "no_mandatory_keys", "no_async_loading", "no_multi"};
constexpr std::array key_use_names{"RO",     "RW",     "OW",      "RM",         "access",        "update",
                                   "insert", "delete", "not_key", "incomplete", "variable_flags"};
constexpr std::array group_names{"generic",   "string",      "list",         "set",        "sorted-set",
                                 "hash",      "pubsub",      "transactions", "connection", "server",
                                 "scripting", "hyperloglog", "cluster",      "geo",        "stream",
                                 "bitmap",    "array",       "module"};

// What the rows' `syntax` calls arguments that are not plain strings.
constexpr std::array key_words{"key",         "key1", "key2", "newkey",    "source",
                               "destination", "src",  "dst",  "sourcekey", "destkey"};
constexpr std::array integer_words{"count",        "numkeys", "numids", "numfields", "seconds",
                                   "milliseconds", "index",   "cursor", "rank",      "client-id"};

// A map whose size need not be known ahead.
class Map {
 public:
  explicit Map(ReplyWriter& reply) : reply_(reply), placeholder_(reply.defer()) {}
  Map(const Map&) = delete;
  ~Map() { reply_.finish_map(placeholder_, size_); }

  ReplyWriter& operator[](std::string_view name) {
    ++size_;
    reply_.bulk(name);
    return reply_;
  }

 private:
  ReplyWriter& reply_;
  ReplyWriter::Placeholder placeholder_;
  std::size_t size_ = 0;
};

template <BitSet Enum>
std::vector<std::string_view> names_in(Enum bits, Names names) {
  std::vector<std::string_view> found;
  for (std::size_t bit = 0; bit < names.size(); ++bit) {
    if (has(bits, static_cast<Enum>(1U << bit))) found.emplace_back(names[bit]);
  }
  return found;
}

void write_set(ReplyWriter& reply, const std::vector<std::string_view>& names) {
  reply.set(names.size());
  for (const std::string_view name : names) reply.simple(name);
}

void write_flags(ReplyWriter& reply, const Command& command) {
  std::vector<std::string_view> names = names_in(command.flags, flag_names);
  if (command.group == Group::module) {
    // It comes after these, of which a command has one or two.
    const int earlier =
        command.is(CommandFlag::write | CommandFlag::readonly) + command.is(CommandFlag::denyoom);
    names.emplace(names.begin() + earlier, "module");
  }
  if (command.is(CommandFlag::asking)) names.emplace_back("asking");
  if (command.has_movable_keys()) names.emplace_back("movablekeys");
  if (command.is(CommandFlag::allow_busy)) names.emplace_back("allow_busy");
  write_set(reply, names);
}

void write_tips(ReplyWriter& reply, std::string_view tips) {
  reply.set(tips.empty() ? 0 : 1 + static_cast<std::size_t>(std::ranges::count(tips, ' ')));
  while (!tips.empty()) {
    const std::string_view tip = tips.substr(0, tips.find(' '));
    reply.bulk(tip);
    tips.remove_prefix(std::min(tip.size() + 1, tips.size()));
  }
}

void write_begin_search(ReplyWriter& reply, const KeySpec& spec) {
  const bool is_unknown = spec.extent == KeySpec::Extent::unknown;
  Map search(reply);
  search["type"].bulk(is_unknown ? "unknown" : spec.keyword.empty() ? "index" : "keyword");
  Map details(search["spec"]);
  if (is_unknown) return;
  if (!spec.keyword.empty()) details["keyword"].bulk(spec.keyword);
  details[spec.keyword.empty() ? "index" : "startfrom"].integer(spec.index);
}

void write_find_keys(ReplyWriter& reply, const KeySpec& spec) {
  constexpr std::array types{"range", "keynum", "unknown"};
  Map search(reply);
  search["type"].bulk(types.at(static_cast<std::size_t>(spec.extent)));
  Map details(search["spec"]);
  if (spec.extent == KeySpec::Extent::range) {
    details["lastkey"].integer(spec.last);
    details["keystep"].integer(spec.step);
    details["limit"].integer(spec.limit);
  } else if (spec.extent == KeySpec::Extent::counted) {
    details["keynumidx"].integer(0);
    details["firstkey"].integer(1);
    details["keystep"].integer(spec.step);
  }
}

void write_key_spec(ReplyWriter& reply, const KeySpec& spec) {
  Map map(reply);
  write_key_use(map["flags"], spec.use);
  write_begin_search(map["begin_search"], spec);
  write_find_keys(map["find_keys"], spec);
}

class ArgumentWriter {
 public:
  explicit ArgumentWriter(const Command& command) : key_specs_(std::ssize(command.keys)) {}

  void write_all(ReplyWriter& reply, const std::vector<SyntaxNode>& nodes) {
    reply.array(nodes.size());
    for (const SyntaxNode& node : nodes) write(reply, node);
  }

 private:
  static std::string name_of(const SyntaxNode& node) {
    if (node.kind == SyntaxNode::Kind::value) return std::string(node.name);
    if (!node.token.empty()) return lowercase(node.token);
    return name_of(node.children.front()) + (node.kind == SyntaxNode::Kind::block ? "-block" : "-choice");
  }

  std::string_view type_of(const SyntaxNode& node) const {
    const auto is_among = [&](Names names) {
      return std::find(names.begin(), names.end(), node.name) != names.end();
    };
    if (key_specs_ > 0 && is_among(key_words)) return "key";
    if (is_among(integer_words)) return "integer";
    constexpr std::array by_kind{"string", "pure-token", "block", "oneof"};
    return by_kind.at(static_cast<std::size_t>(node.kind));
  }

  void write(ReplyWriter& reply, const SyntaxNode& node) {
    Map map(reply);
    map["name"].bulk(name_of(node));
    map["type"].bulk(type_of(node));
    if (node.children.empty()) map["display_text"].bulk(name_of(node));
    if (type_of(node) == "key") map["key_spec_index"].integer(std::min(keys_seen_++, key_specs_ - 1));
    if (!node.token.empty()) map["token"].bulk(node.token);
    std::vector<std::string_view> flags;
    if (node.is_optional) flags.emplace_back("optional");
    if (node.repeats) flags.emplace_back("multiple");
    if (node.repeats_token) flags.emplace_back("multiple_token");
    if (!flags.empty()) write_set(map["flags"], flags);
    if (!node.children.empty()) write_all(map["arguments"], node.children);
  }

  std::int64_t key_specs_;
  std::int64_t keys_seen_ = 0;
};

}  // namespace

void write_key_use(ReplyWriter& reply, KeyUse use) { write_set(reply, names_in(use, key_use_names)); }

void write_command_info(ReplyWriter& reply, const Command& command) {
  reply.array(10);
  reply.bulk(command.full_name);
  reply.integer(command.arity);
  write_flags(reply, command);
  for (const int number : {command.first_key, command.last_key, command.key_step}) reply.integer(number);
  write_set(reply, names_in(command.acl, category_names));
  write_tips(reply, command.tips);
  reply.set(command.keys.size());
  for (const KeySpec& spec : command.keys) write_key_spec(reply, spec);
  if (command.children.empty()) {
    reply.set(0);
  } else {
    reply.array(command.children.size());
  }
  for (const Command* child : command.children) write_command_info(reply, *child);
}

void write_command_docs(ReplyWriter& reply, const Command& command) {
  Map map(reply);
  map["summary"].bulk(command.summary);
  map["group"].bulk(group_names.at(static_cast<std::size_t>(command.group)));
  if (command.group == Group::module) map["module"].bulk(module_of(command.name));
  if (!command.syntax.empty())
    ArgumentWriter(command).write_all(map["arguments"], parse_syntax(command.syntax));
  if (command.children.empty()) return;
  Map children(map["subcommands"]);
  for (const Command* child : command.children) write_command_docs(children[child->full_name], *child);
}

}  // namespace aerie

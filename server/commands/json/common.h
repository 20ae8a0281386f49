#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "server/commands/common/handler.h"
#include "store/types/json/containers.h"
#include "store/types/json/document.h"
#include "store/types/json/limits.h"
#include "store/types/json/matches.h"
#include "store/types/json/path.h"

// A path that starts with `$` is answered with a result for each match, which is null for a value of the
// wrong kind. A legacy path is answered with one result, or an error.
namespace aerie {

namespace json = store::json;

// RedisJSON's own, of which some have no code.
namespace errors::json {

inline constexpr std::string_view wrong_type = "Existing key has wrong Redis type";
inline constexpr std::string_view no_key = "ERR could not perform this operation on a key that doesn't exist";
inline constexpr std::string_view no_path = "ERR Path does not exist";
inline constexpr std::string_view no_array = "ERR Path does not exist or not an array";
inline constexpr std::string_view no_object = "ERR Path does not exist or not an object";
inline constexpr std::string_view expected_string = "WRONGTYPE wrong type of path value - expected string";
inline constexpr std::string_view not_integer = "Couldn't parse as integer";
inline constexpr std::string_view too_deep = "ERR recursion limit exceeded";

}  // namespace errors::json

// Every row's `run`. It turns the store's refusals into error replies.
template <void (*handler)(Call&)>
void json_handler(Call& call) try {
  handler(call);
} catch (const json::Refusal& refusal) {
  fail(refusal.what());
}

// Every row's `prefetch`.
bool prefetch_document(const store::Value& value, Arguments arguments, int round);

// Null if the key is missing. They fail if it has another type.
inline const json::Document* document_of(const KeyReader& key) {
  if (!key) return nullptr;
  if (!key.value().entry().is(store::Type::json)) fail(errors::json::wrong_type);
  return &key.value().object<json::Document>();
}
inline json::Document* document_of(KeyWriter& key) {
  return const_cast<json::Document*>(document_of(static_cast<const KeyReader&>(key)));
}

inline json::Budget budget_for(const Call& call, std::size_t data_size) {
  return call.session.is_from_primary_or_aof() ? json::Budget::unlimited() : json::Budget(data_size);
}

inline std::string_view next_path_or_root(Call& call) { return call.args.done() ? "." : call.args.next(); }

// What a path selects in a document.
struct Selection {
  Selection(const Call& call, const json::Document& document, std::string_view path_text,
            json::Matches::Purpose purpose = json::Matches::Purpose::read)
      : path(path_text),
        budget(budget_for(call, document.root_node().memory)),
        matches(document.root(), path.steps(), budget, purpose) {}

  // How a read answers a legacy path that selects nothing, or the wrong kind. No error stands for null.
  struct LegacyErrors {
    std::string_view missing;
    std::string_view wrong_kind;
  };
  // Calls reply_one(Ref) for the matches of this kind, or for a legacy path's first.
  template <class ReplyOne>
  void reply_each(ReplyWriter& reply, json::Kind kind, LegacyErrors legacy, ReplyOne reply_one) const {
    if (path.is_legacy()) {
      if (matches.empty() && legacy.missing.empty()) return reply.null();
      if (matches.empty()) fail(legacy.missing);
      if (!matches[0].value.is(kind)) fail(legacy.wrong_kind);
      return reply_one(matches[0].value);
    }
    reply.array(matches.size());
    for (const json::Match& match : matches) {
      if (match.value.is(kind)) {
        reply_one(match.value);
      } else {
        reply.null();
      }
    }
  }

  json::Path path;
  json::Budget budget;
  json::Matches matches;
};

}  // namespace aerie

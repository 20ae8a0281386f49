#include "server/acl/user_files.h"

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "protocol/words.h"
#include "server/acl/rule_error.h"
#include "server/config/config_error.h"
#include "server/config/directive.h"
#include "server/config/syntax.h"

namespace aerie {
namespace {

// Any other word might be a password that lacks its '>', or have one stuck to it.
bool is_safe_to_show(std::string_view rule) {
  return rule.find_first_of("+-~%&") == 0 && rule.find_first_of("><#! \t") == std::string_view::npos;
}

std::vector<std::string> rules_in(std::span<const std::string> words) try {
  return whole_rules(words);
} catch (const RuleError&) {
  throw RuleError("Unmatched parenthesis in acl selector");  // Without the word, which may hold a password.
}

// `words` are the name, then the rules. Throws a RuleError.
void add_user(Users& users, std::span<const std::string> words, const RuleContext& context) {
  const std::string& name = words[0];
  if (has_separator(name)) throw RuleError("Usernames can't contain spaces or null characters");
  if (users.contains(name)) throw RuleError(fmt::format("Duplicate user '{}' found", name));
  User user(name, context);
  std::size_t number = 0;
  for (const std::string& rule : rules_in(words.subspan(1))) {
    ++number;
    try {
      user.apply(rule, context);
    } catch (const RuleError& error) {
      const std::string which = is_safe_to_show(rule) ? fmt::format("'{}'", rule) : std::to_string(number);
      throw RuleError(fmt::format("Error in applying operation {}: {}", which, error.what()));
    }
  }
  users.emplace(name, std::move(user));
}

// Unlike redis.conf, this file knows no quotes.
std::vector<std::string> words_of(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view blanks = " \t";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  const std::size_t start = line.find_first_not_of(blanks);
  if (start == std::string_view::npos || line[start] == '#') return {};
  return syntax::split_at_spaces(line.substr(start, line.find_last_not_of(blanks) + 1 - start));
}

bool survives_a_reading(const User& user, const RuleContext& context) {
  const std::string line = user.line();
  try {
    return parse_acl_file(line, "", context).begin()->second.rules() == user.rules() && !user.name().empty();
  } catch (const ConfigError&) {
    return false;
  }
}

}  // namespace

Users parse_acl_file(std::string_view text, std::string_view source, const RuleContext& context) {
  Users users;
  std::size_t number = 0;
  for (const ConfigLine& line : split_config_lines(text)) {
    ++number;
    const std::vector<std::string> words = words_of(line.text);
    if (words.empty()) continue;
    try {
      if (words.size() < 2 || !is_keyword(words[0], "user")) {
        throw RuleError("line should start with user keyword followed by the username");
      }
      add_user(users, std::span(words).subspan(1), context);
    } catch (const RuleError& error) {
      throw ConfigError(fmt::format("{}:{}: {}", source, number, error.what()));
    }
  }
  return users;
}

std::string format_acl_file(const Users& users, const RuleContext& context) {
  std::string text;
  for (const auto& [name, user] : users) {
    if (!survives_a_reading(user, context)) {
      throw ConfigError(fmt::format(
          "an ACL file cannot hold the user {}: its name is empty, or a rule inside a selector ends with ')'",
          protocol::quote(name)));
    }
    text += user.line() + '\n';
  }
  return text;
}

Users configured_users(const RuleContext& context) {
  Users users;
  for (const std::vector<std::string>& words : context.settings.user) {
    try {
      add_user(users, words, context);
    } catch (const RuleError& error) {
      const auto& origins = context.settings.user_origins;
      const auto origin = origins.find(words[0]);
      const std::string name = words[0].substr(0, words[0].find_first_of(" \t>"));
      throw ConfigError(fmt::format("{}user {}: {}", origin == origins.end() ? "" : origin->second + ": ",
                                    protocol::quote_if_needed(name), error.what()));
    }
  }
  return users;
}

}  // namespace aerie

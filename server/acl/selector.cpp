#include "server/acl/selector.h"

#include <algorithm>

#include "base/glob.h"
#include "server/acl/rule_error.h"
#include "server/command/command_table.h"

namespace aerie {
namespace {

using Rights = Patterns::Rights;

bool covers(Rights held, Rights needed) { return without(needed, held) == Rights::none; }

// What only looks at a key's length, type or existence needs a pattern, but neither right.
Rights rights_for(KeyUse use) {
  return (has(use, KeyUse::access) ? Rights::read : Rights::none) |
         (has(use, KeyUse::insert | KeyUse::update | KeyUse::remove) ? Rights::write : Rights::none);
}

Rights rights_named(std::string_view letters) {
  Rights rights = Rights::none;
  for (const char letter : lowercase(letters)) {
    if (letter != 'r' && letter != 'w') throw RuleError::syntax();
    rights = rights | (letter == 'r' ? Rights::read : Rights::write);
  }
  if (rights == Rights::none) throw RuleError::syntax();
  return rights;
}

}  // namespace

Patterns Patterns::everything() {
  Patterns patterns;
  patterns.add("*", Rights::both);
  patterns.is_everything_ = true;
  return patterns;
}

void Patterns::add(std::string_view text, Rights rights) {
  if (has_separator(text)) throw RuleError::syntax();
  const auto [place, is_new] = positions_.try_emplace(std::string(text), list_.size());
  if (is_new) list_.push_back({std::string(text), rights});
  list_[place->second].rights = list_[place->second].rights | rights;
}

bool Patterns::grant(std::string_view name, Rights needed) const {
  return std::ranges::any_of(list_, [&](const Pattern& pattern) {
    return covers(pattern.rights, needed) && glob_match(pattern.text, name);
  });
}

bool Patterns::hold(std::string_view text, Rights needed) const {
  const auto place = positions_.find(std::string(text));
  return place != positions_.end() && covers(list_[place->second].rights, needed);
}

void Selector::apply(std::string_view rule, const CommandTable& table) {
  if (rule == "~*" || is_keyword(rule, "allkeys")) {
    keys_ = Patterns::everything();
  } else if (is_keyword(rule, "resetkeys")) {
    keys_ = {};
  } else if (rule == "&*" || is_keyword(rule, "allchannels")) {
    channels_ = Patterns::everything();
  } else if (is_keyword(rule, "resetchannels")) {
    channels_ = {};
  } else if (is_keyword(rule, "allcommands")) {
    commands_.apply("+@all", table);
  } else if (is_keyword(rule, "nocommands")) {
    commands_.apply("-@all", table);
  } else if (rule.starts_with('+') || rule.starts_with('-')) {
    commands_.apply(rule, table);
  } else if (rule.starts_with('~') || rule.starts_with('%')) {
    add_key_pattern(rule);
  } else if (rule.starts_with('&')) {
    add_channel_pattern(rule.substr(1));
  } else if (!databases_.apply(rule)) {
    throw RuleError::syntax();
  }
}

void Selector::add_key_pattern(std::string_view rule) {
  if (keys_.is_everything()) {
    throw RuleError(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any "
        "effect. Try 'resetkeys' to start with an empty list of patterns");
  }
  const std::size_t tilde = rule.find('~');
  const Rights rights = tilde == 0 ? Rights::both : rights_named(rule.substr(1, tilde - 1));
  keys_.add(tilde == std::string_view::npos ? "" : rule.substr(tilde + 1), rights);
}

void Selector::add_channel_pattern(std::string_view pattern) {
  if (channels_.is_everything()) {
    throw RuleError(
        "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any "
        "effect. Try 'resetchannels' to start with an empty list of channels");
  }
  channels_.add(pattern, Rights::both);
}

std::optional<Denial> Selector::check(const Request& request, std::span<const KeyPosition> keys) const {
  if (const std::optional<Denial> denial = databases_.check(request)) return denial;
  if (!commands_.allows(request)) return Denial{Denial::Reason::command};
  if (!keys_.is_everything()) {
    for (const auto& [word, use] : keys) {
      if (!has(use, KeyUse::not_key) && !keys_.grant(request.arguments[word], rights_for(use))) {
        return Denial{Denial::Reason::key, word};
      }
    }
  }
  return request.command.is(CommandFlag::pubsub) ? check_channels(request) : std::nullopt;
}

Clearance Selector::clearance(const CommandTable& table) const {
  // It is made again after each rule.
  constexpr std::size_t max_patterns_read = 32;
  using enum Clearance::Keys;
  Clearance clearance;
  if (!databases_.allows_all()) return clearance;
  for (const Command& command : table.all()) {
    if (!commands_.allows(command) || command.is(CommandFlag::pubsub)) continue;
    if (command.has_one_key ||
        (command.keys.size() <= 1 && !command.find_keys && !command.has_movable_keys())) {
      const bool only_reads = command.keys.empty() ||
                              (!command.find_keys && covers(Rights::read, rights_for(command.keys[0].use)));
      clearance.allow(command, only_reads ? read : any_use);
    }
  }
  for (const auto& [text, rights] :
       std::span(keys_.list()).first(std::min(keys_.list().size(), max_patterns_read))) {
    if (text.ends_with('*') && text.find_first_of("*?[\\") == text.size() - 1 && covers(rights, Rights::read))
      clearance.allow_prefix(std::string_view(text).substr(0, text.size() - 1),
                             rights == Rights::both ? any_use : read);
  }
  return clearance;
}

// Anyone may unsubscribe, and PUBSUB only counts.
std::optional<Denial> Selector::check_channels(const Request& request) const {
  const std::string_view name = request.command.full_name;
  const bool publishes = name == "publish" || name == "spublish";
  if (!publishes && name != "subscribe" && name != "ssubscribe" && name != "psubscribe") return std::nullopt;
  const Topic topic = name == "psubscribe" ? Topic::pattern : Topic::channel;
  for (std::size_t word = 1; word < (publishes ? 2 : request.arguments.size()); ++word) {
    if (!allows(topic, request.arguments[word])) return Denial{Denial::Reason::channel, word};
  }
  return std::nullopt;
}

bool Selector::allows(Topic topic, std::string_view name) const {
  if (channels_.is_everything()) return true;
  return topic == Topic::pattern ? channels_.hold(name, Rights::both) : channels_.grant(name, Rights::both);
}

std::vector<std::string> Selector::key_rules() const {
  // Nothing may follow "~*" when the rules are read again, and nothing would add to it.
  if (keys_.hold("*", Rights::both)) return {"~*"};
  std::vector<std::string> rules;
  for (const auto& [text, rights] : keys_.list()) {
    const char* const limited = rights == Rights::read ? "%R~" : "%W~";
    rules.push_back((rights == Rights::both ? "~" : limited) + text);
  }
  return rules;
}

std::vector<std::string> Selector::channel_rules() const {
  std::vector<std::string> rules;
  for (const Patterns::Pattern& pattern : channels_.list()) rules.push_back('&' + pattern.text);
  return rules;
}

std::vector<std::string> Selector::rules() const {
  std::vector<std::string> rules = key_rules();
  if (!channels_.is_everything()) rules.emplace_back("resetchannels");
  for (std::string& rule : channel_rules()) rules.push_back(std::move(rule));
  if (!databases_.allows_all()) rules.push_back(database_rule());
  rules.insert(rules.end(), command_rules().begin(), command_rules().end());
  return rules;
}

std::string joined(std::span<const std::string> rules) {
  std::string text;
  for (const std::string& rule : rules) text.append(rule).push_back(' ');
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace aerie

#include "server/config/blame.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "protocol/words.h"
#include "server/config/setting_row.h"

namespace aerie {
namespace {

// A value may be stuck to the name, as in "requirepass:secret".
std::string_view name_in(std::string_view word) {
  const auto end =
      std::ranges::find_if_not(word, [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; });
  const std::string_view name(word.begin(), end);
  return find_setting(name) ? name : word.substr(0, word.find('='));
}

// A mistyped flag, such as -a or -requirepass, counts as a value of the flag before it.
bool may_precede_password(std::string_view word) {
  if (word.size() > 1 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1]))) return true;
  const SettingRow* row = find_setting(name_in(word));
  return row != nullptr && row->is(SettingRow::secret);
}

std::string shown_words(const Directive& directive) {
  std::string text = protocol::quote_if_needed(name_in(directive.name));
  const SettingRow* row = find_setting(directive.name);
  if (row == nullptr ? !is_keyword(directive.name, "include") : row->is(SettingRow::secret)) return text;
  for (const std::string& word : directive.words) {
    if (may_precede_password(word)) return text + " ...";
    text += ' ' + protocol::quote_if_needed(word);
  }
  return text;
}

std::string hint_for(const Directive& directive) {
  if (std::ranges::any_of(directive.words, [](const std::string& word) { return word.starts_with('#'); }))
    return " (a comment needs a line of its own)";
  if (name_in(directive.name) != directive.name || directive.name.ends_with(':') ||
      (!directive.words.empty() && directive.words[0] == "=")) {
    return " (only a space goes between a setting and its value)";
  }
  if (!find_setting(directive.name) && !is_keyword(directive.name, "include")) {
    if (const SettingRow* nearest = nearest_setting(directive.name))
      return fmt::format(" (did you mean {}?)", nearest->name);
  }
  return "";
}

}  // namespace

std::string blame(const Directive& directive, std::string_view cause) {
  return fmt::format("{}: {}: {}{}", directive.origin, shown_words(directive), cause, hint_for(directive));
}

}  // namespace aerie

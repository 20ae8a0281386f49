#include "server/config/setting_row.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "protocol/words.h"
#include "server/config/config_error.h"

namespace aerie {

namespace {

// The fewest insertions, deletions and replacements that turn one text into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replacing = diagonal + (to_lower(letter) != to[at - 1]);
      diagonal = std::exchange(row[at], std::min({replacing, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

bool SettingRow::is_named(std::string_view word) const {
  return !word.empty() &&
         (is_keyword(word, name) || is_keyword(word, alias) || is_keyword(word, valkey_name));
}

void SettingRow::assign_line(SettingValues& values, syntax::Words words, bool is_first) const {
  if (type.accumulates && is_first) assign(values, {});
  if (type.accumulates && words.empty()) return;
  if (!type.is_list || words.size() != 1 || words[0].empty()) return assign(values, words);
  // Launchers pass a whole value as one argument, with the quotes that it would have in a file.
  const auto inner = protocol::split_words(words[0]);
  if (!inner) throw ConfigError("Unbalanced quotes in the value");
  assign(values, *inner);
}

void SettingRow::assign(SettingValues& values, syntax::Words words) const {
  if (!type.is_list) return type.assign(values, *this, words);
  std::vector<std::string> items;
  for (const std::string& word : words) {
    for (std::string& item : syntax::split_at_spaces(word)) items.push_back(std::move(item));
  }
  type.assign(values, *this, items);
}

const std::vector<SettingRow>& setting_rows() {
  static const std::vector<SettingRow> rows = [] {
    std::vector<SettingRow> all = rows_with_members();
    for (SettingRow& row : cluster_rows()) all.push_back(std::move(row));
    for (SettingRow& row : module_rows()) all.push_back(std::move(row));
    for (SettingRow& row : rows_without_members()) all.push_back(std::move(row));
    for (SettingRow& row : valkey_rows()) all.push_back(std::move(row));
    return all;
  }();
  return rows;
}

const SettingRow* find_setting(std::string_view name) {
  for (const SettingRow& row : setting_rows()) {
    if (row.is_named(name)) return &row;
  }
  return nullptr;
}

const SettingRow* nearest_setting(std::string_view name) {
  constexpr std::size_t longest_name = 64;
  if (name.size() > longest_name) return nullptr;
  const SettingRow* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(name.size() / 3, name.size() > 3 ? 2 : 0) + 1;
  for (const SettingRow& row : setting_rows()) {
    for (const std::string_view known : {row.name, row.alias, row.valkey_name}) {
      const std::size_t distance = edit_distance(name, known);
      if (known.empty() || distance >= least) continue;
      least = distance;
      nearest = &row;
    }
  }
  return nearest;
}

}  // namespace aerie

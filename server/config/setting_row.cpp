#include "server/config/setting_row.h"

#include "base/text.h"

namespace aerie {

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
    for (SettingRow& row : rows_without_members()) all.push_back(std::move(row));
    return all;
  }();
  return rows;
}

const SettingRow* find_setting(std::string_view name) {
  for (const SettingRow& row : setting_rows()) {
    if (is_keyword(name, row.name) || (!row.alias.empty() && is_keyword(name, row.alias))) return &row;
  }
  return nullptr;
}

}  // namespace aerie

#include "admin/client/info_reply.h"

#include <algorithm>

#include "base/numbers.h"
#include "server/config/directive.h"

namespace aerie::admin {

InfoReply::InfoReply(std::string_view text) {
  for (const ConfigLine& line : split_config_lines(text)) {
    const std::size_t colon = line.text.find(':');
    if (colon != std::string_view::npos)
      fields_.emplace(line.text.substr(0, colon), line.text.substr(colon + 1));
  }
}

std::string InfoReply::text(const std::string& name) const {
  const auto field = fields_.find(name);
  return field == fields_.end() ? "" : field->second;
}

std::uint64_t InfoReply::number(const std::string& name) const { return to_count(text(name)); }

std::map<std::string, std::uint64_t> InfoReply::parts(std::string_view prefix, std::string_view part) const {
  std::map<std::string, std::uint64_t> numbers;
  for (const auto& [name, value] : fields_) {
    if (!name.starts_with(prefix)) continue;
    if (const auto found = find_part(value, part)) numbers[name.substr(prefix.size())] = to_count(*found);
  }
  return numbers;
}

std::optional<std::string_view> find_part(std::string_view list, std::string_view name, char separator) {
  while (!list.empty()) {
    const std::string_view part = list.substr(0, list.find(separator));
    if (part.starts_with(name) && part.substr(name.size()).starts_with('='))
      return part.substr(name.size() + 1);
    list.remove_prefix(std::min(part.size() + 1, list.size()));
  }
  return std::nullopt;
}

std::uint64_t to_count(std::string_view text) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(parse_integer(text).value_or(0), 0));
}

}  // namespace aerie::admin

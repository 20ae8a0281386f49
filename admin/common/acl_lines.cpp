#include "admin/common/acl_lines.h"

#include <fmt/core.h>

#include <map>

#include "protocol/words.h"
#include "server/acl/user_files.h"
#include "server/config/config_error.h"
#include "server/config/directive.h"

namespace aerie::admin {

std::vector<AclLineError> acl_line_errors(std::string_view text, const RuleContext& context) {
  // What the parser says of the place, given a single line with no name.
  constexpr std::string_view place = ":1: ";
  std::vector<AclLineError> errors;
  std::map<std::string, std::size_t> first_lines;
  std::size_t number = 0;
  for (const ConfigLine& line : split_config_lines(text)) {
    ++number;
    try {
      for (const auto& [name, user] : parse_acl_file(line.text, "", context)) {
        const std::size_t first = first_lines.emplace(name, number).first->second;
        if (first != number)
          errors.push_back(
              {number, fmt::format("the user {} is on line {} too", protocol::quote(name), first)});
      }
    } catch (const ConfigError& error) {
      const std::string_view cause = error.what();
      errors.push_back({number, std::string(cause.substr(cause.starts_with(place) ? place.size() : 0))});
    }
  }
  return errors;
}

}  // namespace aerie::admin

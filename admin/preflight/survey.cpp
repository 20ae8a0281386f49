#include "admin/preflight/survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "server/config/directive.h"

namespace aerie::admin {
namespace {

std::uint64_t to_count(std::string_view text) {
  return static_cast<std::uint64_t>(std::max<std::int64_t>(parse_integer(text).value_or(0), 0));
}

}  // namespace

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
  const std::string mark = fmt::format(",{}=", part);
  std::map<std::string, std::uint64_t> numbers;
  for (const auto& [name, value] : fields_) {
    const std::size_t found = name.starts_with(prefix) ? (',' + value).find(mark) : std::string::npos;
    if (found == std::string::npos) continue;
    const std::string_view rest = std::string_view(value).substr(found + mark.size() - 1);
    numbers[name.substr(prefix.size())] = to_count(rest.substr(0, rest.find(',')));
  }
  return numbers;
}

std::optional<Reply> Survey::ask(const Client::Request& request, const std::string& topic,
                                 std::string_view what) {
  Reply reply = source.call(request);
  if (!reply.is_error) return reply;
  report_refusal(request, reply, topic, what);
  return std::nullopt;
}

void Survey::report_refusal(const Client::Request& request, const Reply& reply, const std::string& topic,
                            std::string_view what) {
  constexpr std::size_t max_error_size = 200;
  report.add(Severity::unchecked, topic,
             fmt::format("could not read {}: {} is answered with \"{}\"", what, request[0],
                         reply.text.substr(0, max_error_size)));
}

}  // namespace aerie::admin

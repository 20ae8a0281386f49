#include "admin/preflight/survey.h"

#include <fmt/core.h>

namespace aerie::admin {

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

#include "server/metrics/http_message.h"

#include <fmt/core.h>
#include <http_parser.h>

namespace aerie::metrics {

std::string start_of(const HttpResponse& response, const HttpRequest& request) {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\n", static_cast<int>(response.status),
      http_status_str(static_cast<http_status>(response.status)), response.content_type);
  if (response.status == HttpStatus::method_not_allowed) text += "Allow: GET, HEAD\r\n";
  if (!response.stream) {
    text += fmt::format("Content-Length: {}\r\n", response.body.size());
  } else if (request.takes_chunks) {
    text += "Transfer-Encoding: chunked\r\n";
  }
  text += request.keeps_alive ? "\r\n" : "Connection: close\r\n\r\n";
  if (request.method != HttpRequest::Method::head) text += response.body;
  return text;
}

}  // namespace aerie::metrics

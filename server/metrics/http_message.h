#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace aerie::metrics {

enum class HttpStatus : std::uint16_t {
  ok = 200,
  bad_request = 400,
  not_found = 404,
  method_not_allowed = 405,
  request_too_large = 431,
  unavailable = 503,
};

struct HttpRequest {
  enum class Method : std::uint8_t { get, head, other };

  Method method = Method::other;
  // Without the query.
  std::string path;
  // False before HTTP/1.1, where a body of unknown length ends with the connection.
  bool takes_chunks = false;
  bool keeps_alive = false;
};

struct HttpResponse {
  // Appends the next piece of a body, and says whether more follow.
  using Stream = std::function<bool(std::string& piece)>;

  HttpStatus status = HttpStatus::ok;
  std::string body;
  // If set, the body comes from here instead.
  Stream stream;
  std::string_view content_type = "text/plain; charset=utf-8";
};

// The status line, the headers, and the body unless that is a stream.
std::string start_of(const HttpResponse& response, const HttpRequest& request);

}  // namespace aerie::metrics

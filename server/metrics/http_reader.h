#pragma once

#include <http_parser.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/metrics/http_message.h"

namespace aerie::metrics {

// Reads one request, in pieces of any size, with libhttp-parser. Headers and a body are passed over.
class HttpReader {
 public:
  enum class State : std::uint8_t { incomplete, complete, malformed, too_large };

  // Of the request line, the headers and the body together.
  static constexpr std::size_t max_request_size = 8192;

  HttpReader() { http_parser_init(&parser_, HTTP_REQUEST); }

  // While incomplete. Returns how many of the bytes it has taken: the rest belong to the next request.
  std::size_t feed(std::string_view bytes);
  State state() const { return state_; }
  // Once complete.
  HttpRequest request() const;

 private:
  static int on_url(http_parser* parser, const char* bytes, std::size_t size);
  static int on_message_complete(http_parser* parser);

  http_parser parser_{};
  State state_ = State::incomplete;
  std::size_t size_ = 0;
  std::string url_;
};

}  // namespace aerie::metrics

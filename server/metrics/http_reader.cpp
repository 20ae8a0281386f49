#include "server/metrics/http_reader.h"

namespace aerie::metrics {
namespace {

std::string path_of(const std::string& url) {
  http_parser_url parts{};
  if (http_parser_parse_url(url.data(), url.size(), 0, &parts) != 0) return {};
  return url.substr(parts.field_data[UF_PATH].off, parts.field_data[UF_PATH].len);
}

HttpRequest::Method method_of(const http_parser& parser) {
  if (parser.method == HTTP_GET) return HttpRequest::Method::get;
  return parser.method == HTTP_HEAD ? HttpRequest::Method::head : HttpRequest::Method::other;
}

}  // namespace

std::size_t HttpReader::feed(std::string_view bytes) {
  static constexpr http_parser_settings callbacks{.on_url = on_url,
                                                  .on_message_complete = on_message_complete};
  // To the parser, no bytes mean the end of the stream.
  if (bytes.empty()) return 0;
  bytes = bytes.substr(0, max_request_size - size_);
  // So that on_url() allocates nothing, and so cannot throw through the library.
  url_.reserve(size_ + bytes.size());
  parser_.data = this;
  const std::size_t taken = http_parser_execute(&parser_, &callbacks, bytes.data(), bytes.size());
  size_ += taken;
  if (state_ == State::complete) return taken;
  if (HTTP_PARSER_ERRNO(&parser_) != HPE_OK) {
    state_ = State::malformed;
  } else if (size_ == max_request_size) {
    state_ = State::too_large;
  }
  return taken;
}

HttpRequest HttpReader::request() const {
  const bool is_modern = parser_.http_major == 1 && parser_.http_minor >= 1;
  return {.method = method_of(parser_),
          .path = path_of(url_),
          .takes_chunks = is_modern,
          .keeps_alive = is_modern && http_should_keep_alive(&parser_) != 0};
}

int HttpReader::on_url(http_parser* parser, const char* bytes, std::size_t size) {
  static_cast<HttpReader*>(parser->data)->url_.append(bytes, size);
  return 0;
}

int HttpReader::on_message_complete(http_parser* parser) {
  static_cast<HttpReader*>(parser->data)->state_ = State::complete;
  http_parser_pause(parser, 1);
  return 0;
}

}  // namespace aerie::metrics

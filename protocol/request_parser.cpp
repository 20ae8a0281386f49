#include "protocol/request_parser.h"

#include <algorithm>

#include "base/numbers.h"
#include "protocol/words.h"

namespace aerie::protocol {

enum class RequestParser::Fault : std::uint8_t {
  long_inline,
  unbalanced_quotes,
  long_count,
  bad_count,
  count_before_auth,
  long_bulk_header,
  not_bulk,
  bad_bulk_length,
  bulk_length_before_auth,
};

std::string RequestParser::error() const {
  const std::string prefix = "ERR Protocol error: ";
  switch (fault_) {
    case Fault::long_inline: return prefix + "too big inline request";
    case Fault::unbalanced_quotes: return prefix + "unbalanced quotes in request";
    case Fault::long_count: return prefix + "too big mbulk count string";
    case Fault::bad_count: return prefix + "invalid multibulk length";
    case Fault::count_before_auth: return prefix + "unauthenticated multibulk length";
    case Fault::long_bulk_header: return prefix + "too big bulk count string";
    case Fault::bad_bulk_length: return prefix + "invalid bulk length";
    case Fault::bulk_length_before_auth: return prefix + "unauthenticated bulk length";
    case Fault::not_bulk: break;
  }
  return prefix + "expected '$', got '" + unexpected_ + "'";
}

ParseResult RequestParser::resume(std::string_view input, ArgumentList& arguments,
                                  const RequestLimits& limits) {
  if (input.empty() || stage_ == Stage::failed) return stalled();
  if (input.front() != '*') return resume_inline(input, arguments);
  if (stage_ == Stage::first_line && !read_count(input, limits)) return stalled();

  for (; arguments_left_ > 0; --arguments_left_) {
    if (stage_ == Stage::bulk_header && !read_bulk_header(input, limits)) return stalled();
    if (input.size() < position_) return stalled();
    stage_ = Stage::bulk_header;
  }
  // Only now do the arguments have their final addresses: hop over the headers to collect them.
  take_array(input, arguments, SIZE_MAX);
  return finish(position_);
}

ParseResult RequestParser::resume_inline(std::string_view input, ArgumentList& arguments) {
  std::string_view line;
  if (!read_line(input, '\n', Fault::long_inline, line)) return stalled();
  const std::size_t length = position_;
  *this = {};
  if (line.ends_with('\r')) line.remove_suffix(1);
  auto words = split_words(line);
  if (!words) {
    fail(Fault::unbalanced_quotes);
    return stalled();
  }
  if (!words->empty()) arguments.adopt(std::move(*words));
  return finish(length);
}

bool RequestParser::read_count(std::string_view input, const RequestLimits& limits) {
  std::string_view line;
  if (!read_line(input, '\r', Fault::long_count, line)) return false;
  const auto announced = parse_integer(line.substr(1));
  if (!announced) return fail(Fault::bad_count);
  const auto count = static_cast<std::size_t>(std::max<std::int64_t>(*announced, 0));
  if (count > RequestLimits::max_arguments) return fail(Fault::bad_count);
  if (!limits.authenticated && count > RequestLimits::max_arguments_before_auth) {
    return fail(Fault::count_before_auth);
  }
  arguments_left_ = static_cast<std::uint32_t>(count);
  stage_ = Stage::bulk_header;
  return true;
}

bool RequestParser::read_bulk_header(std::string_view input, const RequestLimits& limits) {
  std::string_view line;
  if (!read_line(input, '\r', Fault::long_bulk_header, line)) return false;
  if (!line.starts_with('$')) {
    unexpected_ = line.empty() || line.front() == '\n' ? ' ' : line.front();
    return fail(Fault::not_bulk);
  }
  const auto announced = parse_integer(line.substr(1));
  if (!announced || *announced < 0) return fail(Fault::bad_bulk_length);
  const auto length = static_cast<std::size_t>(*announced);
  if (length > limits.max_bulk_length) return fail(Fault::bad_bulk_length);
  if (!limits.authenticated && length > RequestLimits::max_bulk_length_before_auth) {
    return fail(Fault::bulk_length_before_auth);
  }
  scanned_ = position_ += length + 2;
  stage_ = Stage::bulk_body;
  return true;
}

// Moves past the line at position_, if all of it is there.
bool RequestParser::read_line(std::string_view input, char terminator, Fault too_long,
                              std::string_view& line) {
  const std::size_t bound = std::min(input.size(), position_ + RequestLimits::max_line_length + 1);
  // Redis finds no end to a first line that holds a zero byte, so binary junk runs nothing there or here.
  for (; scanned_ < bound && (endless_line_ || input[scanned_] != terminator); ++scanned_) {
    if (input[scanned_] == '\0' && stage_ == Stage::first_line) endless_line_ = true;
  }
  if (scanned_ - position_ > RequestLimits::max_line_length) return fail(too_long);
  const std::size_t next = scanned_ + (terminator == '\r' ? 2 : 1);
  if (next > input.size()) return false;
  line = input.substr(position_, scanned_ - position_);
  scanned_ = position_ = next;
  return true;
}

bool RequestParser::fail(Fault fault) {
  stage_ = Stage::failed;
  fault_ = fault;
  scanned_ = SIZE_MAX;  // Keeps parse() off its fast path.
  return false;
}

ParseResult RequestParser::stalled() const {
  return {stage_ == Stage::failed ? ParseStatus::error : ParseStatus::incomplete};
}

ParseResult RequestParser::finish(std::size_t length) {
  *this = {};
  return {ParseStatus::complete, length};
}

}  // namespace aerie::protocol

#include "protocol/reply_reader.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <string>

#include "base/numbers.h"

namespace aerie::protocol {
namespace {

constexpr std::string_view line_end = "\r\n";
// Far above any real reply, and low enough that sums of lengths cannot wrap.
constexpr std::int64_t max_length = std::int64_t{1} << 48;

ReadStatus ok_if(bool well_formed) { return well_formed ? ReadStatus::ok : ReadStatus::malformed; }

ReadStatus read_length(ReplyToken& token) {
  token.integer = parse_integer(token.text).value_or(-1);
  token.text = {};
  return ok_if(token.integer >= 0 && token.integer <= max_length);
}

ReadStatus read_body(ReplyToken& token, std::string_view& rest) {
  if (read_length(token) != ReadStatus::ok) return ReadStatus::malformed;
  const auto length = static_cast<std::size_t>(token.integer);
  if (rest.size() < length + line_end.size()) return ReadStatus::incomplete;
  if (!rest.substr(length).starts_with(line_end)) return ReadStatus::malformed;
  token.integer = 0;
  token.text = rest.substr(0, length);
  rest.remove_prefix(length + line_end.size());
  if (token.type != ReplyType::verbatim) return ReadStatus::ok;

  if (length < 4 || token.text[3] != ':') return ReadStatus::malformed;
  token.format = token.text.substr(0, 3);
  token.text.remove_prefix(4);
  return ReadStatus::ok;
}

template <class Number>
std::errc parse_number(std::string_view text, Number& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ptr == text.data() + text.size() ? parsed.ec : std::errc::invalid_argument;
}

ReadStatus read_integer(ReplyToken& token) {
  return ok_if(parse_number(token.text, token.integer) == std::errc());
}

// INCREX replies with a long double, which strtod rounds to infinity or zero where a double cannot hold it.
// from_chars for long double will not do: GCC 12's reads past the end of the text.
ReadStatus read_real(ReplyToken& token) {
  const std::errc error = parse_number(token.text, token.real);
  if (error != std::errc::result_out_of_range) return ok_if(error == std::errc());
  token.real = std::strtod(std::string(token.text).c_str(), nullptr);
  return ReadStatus::ok;
}

// The token comes with the text of its first line.
ReadStatus read_token(char marker, ReplyToken& token, std::string_view& rest) {
  const auto as = [&](ReplyType type) -> ReplyToken& {
    token.type = type;
    return token;
  };
  if (token.text == "-1" && (marker == '$' || marker == '*')) {
    token = {.type = marker == '$' ? ReplyType::null_bulk : ReplyType::null_array};
    return ReadStatus::ok;
  }
  switch (marker) {
    case '+': as(ReplyType::simple); return ReadStatus::ok;
    case '-': as(ReplyType::error); return ReadStatus::ok;
    case '(': as(ReplyType::big_number); return ReadStatus::ok;
    case '_': return ok_if(as(ReplyType::null).text.empty());
    case ':': return read_integer(as(ReplyType::integer));
    case ',': return read_real(as(ReplyType::real));
    case '#':
      as(ReplyType::boolean).integer = token.text == "t" ? 1 : 0;
      return ok_if(token.text == "t" || token.text == "f");
    case '$': return read_body(as(ReplyType::bulk), rest);
    case '!': return read_body(as(ReplyType::error), rest);
    case '=': return read_body(as(ReplyType::verbatim), rest);
    case '*': return read_length(as(ReplyType::array));
    case '%': return read_length(as(ReplyType::map));
    case '~': return read_length(as(ReplyType::set));
    case '>': return read_length(as(ReplyType::push));
    case '|': return read_length(as(ReplyType::attribute));
    default: return ReadStatus::malformed;
  }
}

}  // namespace

std::uint64_t ReplyToken::elements() const {
  switch (type) {
    case ReplyType::array:
    case ReplyType::set:
    case ReplyType::push: return static_cast<std::uint64_t>(integer);
    case ReplyType::map:
    case ReplyType::attribute: return 2 * static_cast<std::uint64_t>(integer);
    default: return 0;
  }
}

ReadStatus ReplyReader::next(ReplyToken& token) {
  std::string_view rest = input_.substr(consumed_);
  const std::size_t length = rest.find(line_end);
  if (length == std::string_view::npos) return ReadStatus::incomplete;
  if (length == 0) return ReadStatus::malformed;
  const char marker = rest.front();
  token = {.text = rest.substr(1, length - 1)};
  rest.remove_prefix(length + line_end.size());
  const ReadStatus status = read_token(marker, token, rest);
  if (status == ReadStatus::ok) consumed_ = input_.size() - rest.size();
  return status;
}

ReadStatus ReplyReader::skip(std::uint64_t count) {
  ReplyReader ahead = *this;
  for (ReplyToken token; count > 0; count += token.elements()) {
    if (count > static_cast<std::uint64_t>(max_length)) return ReadStatus::malformed;
    if (const ReadStatus status = ahead.next(token); status != ReadStatus::ok) return status;
    if (token.type != ReplyType::attribute) --count;
  }
  *this = ahead;
  return ReadStatus::ok;
}

}  // namespace aerie::protocol

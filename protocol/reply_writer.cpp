#include "protocol/reply_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/double_text.h"
#include "base/invariant.h"

namespace aerie::protocol {

void ReplyWriter::simple(std::string_view text) { line('+', text); }

void ReplyWriter::error(std::string_view text) {
  line('-', text);
  if (listener_ != nullptr) listener_->on_error_reply(text);
}

void ReplyWriter::boolean(bool value) {
  if (!resp3_) return integer(value ? 1 : 0);
  raw(value ? "#t\r\n" : "#f\r\n");
}

void ReplyWriter::real(double value) {
  DoubleBuffer digits;
  const std::string_view text = format_double(value, digits);
  if (resp3_) {
    line(',', text);
  } else {
    bulk(text);
  }
}

void ReplyWriter::big_number(std::string_view digits) { resp3_ ? line('(', digits) : bulk(digits); }

[[gnu::noinline]] void ReplyWriter::bulk(std::string_view text, std::shared_ptr<const void> loan) {
  header('$', static_cast<std::int64_t>(text.size()));
  buffer_->append(text, std::move(loan));
  raw("\r\n");
}

void ReplyWriter::bulk_integer(std::int64_t value) {
  std::array<char, longest_header> digits;
  bulk({digits.data(), put_integer(digits.data(), value)});
}

void ReplyWriter::verbatim(std::string_view text, std::string_view format) {
  invariant(format.size() == 3, "a verbatim format has three letters");
  if (!resp3_) return bulk(text);
  header('=', static_cast<std::int64_t>(format.size() + 1 + text.size()));
  raw(format);
  raw(":");
  raw(text);
  raw("\r\n");
}

[[gnu::flatten]] char* ReplyWriter::put_integer(char* out, std::int64_t value) {
  // Division is quicker in 32 bits.
  if (std::in_range<std::uint32_t>(value))
    return std::to_chars(out, out + 10, static_cast<std::uint32_t>(value)).ptr;
  return std::to_chars(out, out + 20, value).ptr;
}

[[gnu::noinline]] void ReplyWriter::header_by_copy(char type, std::int64_t value) {
  std::array<char, longest_header> text;
  raw({text.data(), put_header(text.data(), type, value)});
}

[[gnu::noinline]] void ReplyWriter::bulk_in_parts(std::string_view text) {
  header('$', static_cast<std::int64_t>(text.size()));
  raw(text);
  raw("\r\n");
}

void ReplyWriter::line(char type, std::string_view text) {
  raw({&type, 1});
  while (true) {
    const auto stop = std::find_if(text.begin(), text.end(), [](char c) { return c == '\r' || c == '\n'; });
    raw({text.begin(), stop});
    if (stop == text.end()) break;
    raw(" ");
    text = {stop + 1, text.end()};
  }
  raw("\r\n");
}

void ReplyWriter::finish(Placeholder placeholder, char type, std::size_t count) {
  std::array<char, longest_header> text;
  buffer_->insert(placeholder,
                  {text.data(), put_header(text.data(), type, static_cast<std::int64_t>(count))});
}

}  // namespace aerie::protocol

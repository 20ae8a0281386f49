#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>

#include "protocol/output_buffer.h"

namespace aerie::protocol {

class ErrorListener {
 public:
  // `text` is as given to ReplyWriter::error(): it starts with the code, and may hold any bytes.
  virtual void on_error_reply(std::string_view text) = 0;

 protected:
  ~ErrorListener() = default;
};

// Writes replies in RESP3's terms, and turns them into their RESP2 shapes unless resp3() is set.
// An aggregate is a header followed by that many replies (twice as many for a map or an attribute).
// Nothing here throws: see abandoned().
class ReplyWriter {
 public:
  using Placeholder = OutputBuffer::Mark;

  explicit ReplyWriter(OutputBuffer& buffer, ErrorListener* listener = nullptr)
      : buffer_(&buffer), listener_(listener) {}

  OutputBuffer& buffer() const { return *buffer_; }
  void set_error_listener(ErrorListener* listener) { listener_ = listener; }
  bool resp3() const { return resp3_; }
  void set_resp3(bool resp3) { resp3_ = resp3; }

  // Nobody will see the rest of this reply, so a long loop that only produces it can stop.
  bool abandoned() const { return buffer_->overflowed(); }

  void ok() { raw("+OK\r\n"); }
  // In these two, CR and LF become spaces. An error's text starts with its code: "ERR syntax error".
  void simple(std::string_view text);
  void error(std::string_view text);

  void integer(std::int64_t value) { header(':', value); }
  void boolean(bool value);
  void real(double value);
  void big_number(std::string_view digits);

  void bulk(std::string_view text) {
    if (text.size() + longest_header + 2 > buffer_->free_space() || text.empty()) [[unlikely]]
      return bulk_in_parts(text);
    char* out = put_header(buffer_->cursor(), '$', static_cast<std::int64_t>(text.size()));
    std::memcpy(out, text.data(), text.size());
    buffer_->advance_to(put_line_end(out + text.size()));
  }
  // Without a copy: see OutputBuffer::append().
  void bulk(std::string_view text, std::shared_ptr<const void> loan);
  void bulk_integer(std::int64_t value);
  void bulk_or_null(std::optional<std::string_view> text) { text ? bulk(*text) : null(); }
  // `format` is three letters.
  void verbatim(std::string_view text, std::string_view format = "txt");

  void null() { resp3_ ? raw("_\r\n") : raw("$-1\r\n"); }
  void null_array() { resp3_ ? raw("_\r\n") : raw("*-1\r\n"); }

  void array(std::size_t count) { header('*', static_cast<std::int64_t>(count)); }
  void map(std::size_t pairs) { resp3_ ? header('%', static_cast<std::int64_t>(pairs)) : array(2 * pairs); }
  void set(std::size_t count) { header(resp3_ ? '~' : '*', static_cast<std::int64_t>(count)); }
  void push(std::size_t count) { header(resp3_ ? '>' : '*', static_cast<std::int64_t>(count)); }
  // RESP3 only: RESP2 has no shape for it.
  void attribute(std::size_t pairs) { header('|', static_cast<std::int64_t>(pairs)); }

  // For an aggregate whose length is known only after its elements. Slots may nest, and are finished
  // innermost first, with nothing sent from the buffer in between. One that is never finished adds nothing.
  Placeholder defer() const { return buffer_->mark(); }
  void finish_array(Placeholder placeholder, std::size_t count) { finish(placeholder, '*', count); }
  void finish_map(Placeholder placeholder, std::size_t pairs) {
    if (resp3_) {
      finish(placeholder, '%', pairs);
    } else {
      finish(placeholder, '*', 2 * pairs);
    }
  }
  void finish_set(Placeholder placeholder, std::size_t count) {
    finish(placeholder, resp3_ ? '~' : '*', count);
  }

  // Bytes that are already RESP.
  void raw(std::string_view bytes) { buffer_->append(bytes); }

 private:
  static constexpr std::size_t longest_header = sizeof ":-9223372036854775808\r\n" - 1;

  // "0\r\n" to "99\r\n".
  static constexpr auto short_lines = [] {
    std::array<std::array<char, 4>, 100> lines{};
    const auto digit = [](std::size_t value) { return static_cast<char>('0' + value); };
    for (std::size_t number = 0; number < 10; ++number) lines[number] = {digit(number), '\r', '\n'};
    for (std::size_t number = 10; number < lines.size(); ++number)
      lines[number] = {digit(number / 10), digit(number % 10), '\r', '\n'};
    return lines;
  }();

  static char* put_line_end(char* out) {
    std::memcpy(out, "\r\n", 2);
    return out + 2;
  }

  static char* put_header(char* out, char type, std::int64_t value) {
    *out++ = type;
    const auto small = static_cast<std::uint64_t>(value);
    if (small >= 100) return put_line_end(put_integer(out, value));
    std::memcpy(out, short_lines[small].data(), sizeof short_lines[0]);
    return out + (small < 10 ? 3 : 4);
  }

  void header(char type, std::int64_t value) {
    if (buffer_->free_space() < longest_header) [[unlikely]]
      return header_by_copy(type, value);
    buffer_->advance_to(put_header(buffer_->cursor(), type, value));
  }

  static char* put_integer(char* out, std::int64_t value);
  void header_by_copy(char type, std::int64_t value);
  void bulk_in_parts(std::string_view text);
  void line(char type, std::string_view text);
  void finish(Placeholder placeholder, char type, std::size_t count);

  OutputBuffer* buffer_;
  ErrorListener* listener_;
  bool resp3_ = false;
};

}  // namespace aerie::protocol

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/argument_list.h"

// RESP, in both directions and with no socket. A server reads with RequestParser and writes with a
// ReplyWriter into an OutputBuffer. As another server's client it uses request_writer.h and ReplyReader.
namespace aerie::protocol {

struct RequestLimits {
  static constexpr std::size_t max_line_length = 64 * 1024;
  static constexpr std::size_t max_arguments = INT32_MAX;
  static constexpr std::size_t max_arguments_before_auth = 10;
  static constexpr std::size_t max_bulk_length_before_auth = 16 * 1024;

  std::size_t max_bulk_length = std::size_t{512} << 20;  // proto-max-bulk-len
  bool authenticated = true;
};

enum class ParseStatus : std::uint8_t { complete, incomplete, error };

struct ParseResult {
  ParseStatus status;
  std::size_t consumed = 0;  // The length of a complete request.
};

// Parses one connection's requests: RESP arrays of bulk strings, and inline commands.
//
// Each call is given the bytes from the start of the next request on, and never changes them.
//  - complete: its arguments were added to the list. A blank line or an empty array adds none.
//  - incomplete: nothing was added or consumed. Call again with the same bytes and more. They may have moved
//    in between, since the parser keeps only offsets, and it goes on from where it stopped.
//  - error: reply with error() and close the connection.
//
// The parser owns no memory, and the list grows only for arguments whose bytes have arrived. If it cannot
// grow, std::bad_alloc is thrown and the list is as it was.
class RequestParser {
 public:
  [[gnu::always_inline]] ParseResult parse(std::string_view input, ArgumentList& arguments,
                                           const RequestLimits& limits) {
    if (scanned_ == 0 && limits.authenticated) [[likely]] {
      const std::size_t length = take_array(input, arguments, limits.max_bulk_length);
      if (length != 0) [[likely]]
        return {ParseStatus::complete, length};
    }
    return resume(input, arguments, limits);
  }

  // After `incomplete`: how many bytes past the `available` ones finish the argument that is arriving.
  // Zero if its length is not known yet. The client announced this figure, so it is only an upper bound
  // for the next read.
  std::size_t bytes_needed(std::size_t available) const {
    return stage_ == Stage::bulk_body && position_ > available ? position_ - available : 0;
  }

  // After `error`: the reply's text, as "ERR Protocol error: ...".
  std::string error() const;

 private:
  enum class Stage : std::uint8_t { first_line, bulk_header, bulk_body, failed };
  enum class Fault : std::uint8_t;

  // Reads the digits and line end at `at`, and gives what follows; null unless they are whole and canonical.
  // As in Redis, a line ends at CR, and the byte after that is not looked at.
  static const char* take_length(const char* at, const char* end, std::size_t& length) {
    length = static_cast<unsigned char>(at[0]) - std::size_t{'0'};
    if (at[1] == '\r') [[likely]]
      return length <= 9 ? at + 3 : nullptr;
    if (length - 1 > 8) return nullptr;
    if (const std::size_t second = static_cast<unsigned char>(at[1]) - std::size_t{'0'}; at[2] == '\r') {
      length = length * 10 + second;
      return second <= 9 ? at + 4 : nullptr;
    }
    const char* last = end - at > 20 ? at + 18 : end - 2;
    while (at < last) {
      const std::size_t digit = static_cast<unsigned char>(*++at) - std::size_t{'0'};
      if (digit > 9) return *at == '\r' ? at + 2 : nullptr;
      length = length * 10 + digit;
    }
    return nullptr;
  }

  // Takes a whole, valid array in one pass and gives its length. Anything else gives zero and adds nothing.
  [[gnu::always_inline]] static std::size_t take_array(std::string_view input, ArgumentList& arguments,
                                                       std::size_t max_bulk_length) {
    constexpr std::ptrdiff_t shortest_argument = sizeof "$0\r\n\r\n" - 1;
    const char* at = input.data();
    const char* const end = at + input.size();
    std::size_t count = 0;
    if (end - at < shortest_argument || *at != '*') return 0;
    at = take_length(at + 1, end, count);
    if (at == nullptr || count * shortest_argument > static_cast<std::size_t>(end - at)) return 0;

    std::string_view* slot = arguments.reserve_tail(count);
    for (const std::string_view* const last = slot + count; slot != last; ++slot) {
      std::size_t length = 0;
      if (end - at < shortest_argument || *at != '$') return 0;
      at = take_length(at + 1, end, length);
      if (at == nullptr || length > max_bulk_length || length + 2 > static_cast<std::size_t>(end - at))
        return 0;
      *slot = {at, length};
      at += length + 2;
    }
    arguments.size_ += count;
    return static_cast<std::size_t>(at - input.data());
  }

  ParseResult resume(std::string_view input, ArgumentList& arguments, const RequestLimits& limits);
  ParseResult resume_inline(std::string_view input, ArgumentList& arguments);
  bool read_count(std::string_view input, const RequestLimits& limits);
  bool read_bulk_header(std::string_view input, const RequestLimits& limits);
  bool read_line(std::string_view input, char terminator, Fault too_long, std::string_view& line);
  bool fail(Fault fault);
  ParseResult stalled() const;
  ParseResult finish(std::size_t length);

  std::size_t position_ = 0;  // Where the line being read starts, or where the body being awaited ends.
  std::size_t scanned_ = 0;   // How far the search for line ends has come.
  std::uint32_t arguments_left_ = 0;
  Stage stage_ = Stage::first_line;
  bool endless_line_ = false;
  Fault fault_{};
  char unexpected_ = 0;
};

}  // namespace aerie::protocol

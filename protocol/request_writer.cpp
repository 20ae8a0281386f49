#include "protocol/request_writer.h"

#include <array>
#include <charconv>
#include <cstddef>

namespace aerie::protocol {
namespace {

constexpr std::string_view line_end = "\r\n";

void append_header(std::string& out, char marker, std::size_t length) {
  std::array<char, 24> text{marker};
  char* end = std::to_chars(text.data() + 1, text.data() + 21, length).ptr;
  end += line_end.copy(end, line_end.size());
  out.append(text.data(), static_cast<std::size_t>(end - text.data()));
}

template <class Arguments>
void append_array(std::string& out, const Arguments& arguments) {
  append_header(out, '*', arguments.size());
  for (const std::string_view argument : arguments) {
    append_header(out, '$', argument.size());
    out += argument;
    out += line_end;
  }
}

}  // namespace

void append_command(std::string& out, std::span<const std::string_view> arguments) {
  append_array(out, arguments);
}
void append_command(std::string& out, std::span<const std::string> arguments) {
  append_array(out, arguments);
}
void append_command(std::string& out, std::initializer_list<std::string_view> arguments) {
  append_array(out, arguments);
}

}  // namespace aerie::protocol

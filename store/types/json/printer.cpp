#include "store/types/json/printer.h"

#include <cstdint>
#include <utility>

#include "store/types/json/containers.h"

namespace aerie::store::json {
namespace {

bool needs_escape(unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; }

bool any_needs_escape(std::uint64_t bytes) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto below = [](std::uint64_t word, std::uint64_t limit) { return (word - ones * limit) & ~word; };
  return ((below(bytes, 0x20) | below(bytes ^ ones * '"', 1) | below(bytes ^ ones * '\\', 1)) &
          ones * 0x80) != 0;
}

std::size_t plain_length(std::string_view text) {
  std::size_t length = 0;
  while (length + 8 <= text.size() && !any_needs_escape(load<std::uint64_t>(text.data() + length)))
    length += 8;
  while (length < text.size() && !needs_escape(static_cast<unsigned char>(text[length]))) ++length;
  return length;
}

}  // namespace

void Printer::value(Ref value) {
  const Kind kind = value.kind();
  if (value.is_container()) {
    open(kind);
    for (Slots slots(value); !slots.done();) {
      if (kind == Kind::object) name(slots.next().text());
      this->value(slots.next());
    }
    return close(kind);
  }
  start_item();
  if (kind == Kind::string) {
    append_quoted(value.text());
  } else if (kind == Kind::number) {
    NumberText buffer;
    append(print(value.number(), buffer));
  } else if (kind == Kind::boolean) {
    append(value.boolean() ? "true" : "false");
  } else {
    append("null");
  }
  pay();
}

void Printer::open(Kind kind) {
  start_item();
  text_.push_back(kind == Kind::array ? '[' : '{');
  ++depth_;
  is_empty_ = true;
}

void Printer::name(std::string_view name) {
  start_item();
  append_quoted(name);
  text_.push_back(':');
  append(layout_.space);
  follows_name_ = true;
}

void Printer::close(Kind kind) {
  --depth_;
  if (!std::exchange(is_empty_, false) && has_lines_) start_line();
  text_.push_back(kind == Kind::array ? ']' : '}');
  pay();
}

void Printer::start_item() {
  if (std::exchange(follows_name_, false) || depth_ == 0) return;
  if (!std::exchange(is_empty_, false)) text_.push_back(',');
  if (has_lines_) start_line();
}

void Printer::start_line() {
  append(layout_.newline);
  pay();
  for (std::size_t level = 0; level < depth_ && !layout_.indent.empty(); ++level) {
    append(layout_.indent);
    pay();
  }
}

void Printer::append_quoted(std::string_view text) {
  text_.push_back('"');
  while (true) {
    const std::size_t length = plain_length(text);
    append(text.substr(0, length));
    if (length == text.size()) break;
    append_escape(static_cast<unsigned char>(text[length]));
    text.remove_prefix(length + 1);
  }
  text_.push_back('"');
}

void Printer::append_escape(unsigned char byte) {
  constexpr std::string_view named = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  constexpr std::string_view hex_digits = "0123456789abcdef";
  text_.push_back('\\');
  if (const std::size_t at = named.find(static_cast<char>(byte)); at != std::string_view::npos) {
    text_.push_back(letters[at]);
  } else {
    append("u00");
    text_.push_back(hex_digits[byte >> 4]);
    text_.push_back(hex_digits[byte & 15]);
  }
  pay();
}

void Printer::pay() {
  budget_.spend(text_.size() - std::exchange(paid_, text_.size()));
  if (paid_ > max_printed_size && budget_.is_limited())
    throw Refusal("ERR the JSON text is longer than 1 GB");
}

}  // namespace aerie::store::json

#include "protocol/words.h"

#include <algorithm>
#include <charconv>

#include "base/hex.h"

namespace aerie::protocol {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";
constexpr std::string_view bare_word_ends = " \t\r\n\"'";
constexpr std::string_view escape_letters = "nrtba";
constexpr std::string_view escaped_bytes = "\n\r\t\b\a";
constexpr auto npos = std::string_view::npos;

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

std::string_view take(std::string_view& rest, std::size_t count) {
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

// `rest` follows a backslash, and is not empty.
char take_escape(std::string_view& rest) {
  const char letter = take(rest, 1).front();
  if (letter == 'x' && rest.size() >= 2) {
    unsigned char byte = 0;
    if (std::from_chars(rest.data(), rest.data() + 2, byte, 16).ptr == rest.data() + 2) {
      rest.remove_prefix(2);
      return static_cast<char>(byte);
    }
  }
  const std::size_t known = escape_letters.find(letter);
  return known == npos ? letter : escaped_bytes[known];
}

// `rest` starts with the opening quote.
bool take_quoted(std::string_view& rest, std::string& word) {
  const char mark = take(rest, 1).front();
  while (!rest.empty()) {
    const char c = take(rest, 1).front();
    if (c == mark) return rest.empty() || blanks.find(rest.front()) != npos;
    const bool escapes = c == '\\' && !rest.empty() && (mark == '"' || rest.front() == '\'');
    word += escapes ? take_escape(rest) : c;
  }
  return false;
}

}  // namespace

std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    take(line, line.find_first_not_of(blanks));
    if (line.empty()) return words;
    std::string& word = words.emplace_back(take(line, line.find_first_of(bare_word_ends)));
    if ((line.starts_with('"') || line.starts_with('\'')) && !take_quoted(line, word)) return std::nullopt;
  }
}

std::string quote(std::string_view word) {
  std::string quoted = "\"";
  for (const char c : word) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (is_printable(c)) {
      quoted += c;
    } else if (const std::size_t known = escaped_bytes.find(c); known != npos) {
      quoted += {'\\', escape_letters[known]};
    } else {
      quoted += "\\x" + to_hex(c);
    }
  }
  quoted += '"';
  return quoted;
}

std::string quote_if_needed(std::string_view word) {
  const bool bare = !word.empty() && word.find_first_of(bare_word_ends) == npos &&
                    std::all_of(word.begin(), word.end(), is_printable);
  return bare ? std::string(word) : quote(word);
}

}  // namespace aerie::protocol

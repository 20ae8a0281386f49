#include "server/monitoring/key_prefix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

// A key is tokens, of letters and digits, and what divides them. Joiners such as `_` and `/` divide words,
// but also occur inside IDs. So the tokens between two plain words are judged together first, and then one by
// one.
namespace aerie {
namespace {

enum class Kind : std::uint8_t { lower, upper, digit, joiner, separator };

constexpr std::array<Kind, 256> kinds = [] {
  std::array<Kind, 256> all{};
  const auto set = [&](std::size_t first, std::size_t last, Kind kind) {
    for (std::size_t byte = first; byte <= last; ++byte) all[byte] = kind;
  };
  set(0, 127, Kind::separator);
  set('a', 'z', Kind::lower);
  set('A', 'Z', Kind::upper);
  set('0', '9', Kind::digit);
  for (const char byte : std::string_view("_-.+/=")) all[static_cast<unsigned char>(byte)] = Kind::joiner;
  return all;
}();

Kind kind_of(char byte) { return kinds[static_cast<unsigned char>(byte)]; }
bool is_letter(char byte) { return kind_of(byte) <= Kind::upper; }
bool is_in_token(char byte) { return kind_of(byte) <= Kind::digit; }
bool is_hexadecimal(char byte) {
  return kind_of(byte) == Kind::digit || ((byte | ' ') >= 'a' && (byte | ' ') <= 'f');
}

template <class Test>
std::size_t count_leading(std::string_view text, Test test) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, test) - text.begin());
}

// So that a date or an ID of several parts gives one star, and not `*-*-*`.
void append_star(std::string& prefix) {
  const std::size_t size = prefix.size();
  if (size >= 2 && prefix[size - 2] == '*' && kind_of(prefix.back()) == Kind::joiner && prefix.back() != '/')
    prefix.pop_back();
  if (!prefix.ends_with('*')) prefix.push_back('*');
}

// Up to the first control byte, or the first that is not UTF-8.
std::size_t length_of_text(std::string_view key) {
  for (std::size_t at = 0; at < key.size();) {
    const auto lead = static_cast<unsigned char>(key[at]);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (lead < ' ' || lead == 127 || length == 1 || length > 4) return at;
    for (std::size_t next = 1; next < length; ++next) {
      if (at + next == key.size() || (key[at + next] & 0xc0) != 0x80) return at;
    }
    at += std::max<std::size_t>(length, 1);
  }
  return key.size();
}

bool starts_with_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text.substr(0, shape.size()), shape, [](char byte, char wanted) {
    return wanted == '-' ? byte == '-' : is_hexadecimal(byte);
  });
}

// Of the UUID, IPv6 address or mail address that starts the text, or 0.
std::size_t length_of_known_id(std::string_view text) {
  constexpr std::size_t uuid_length = 36;
  constexpr std::ptrdiff_t colons_in_ipv6 = 7;
  if (starts_with_uuid(text)) return uuid_length;
  std::string_view run =
      text.substr(0, count_leading(text, [](char byte) { return byte == ':' || is_hexadecimal(byte); }));
  if (run.size() < text.size() && is_in_token(text[run.size()])) run = run.substr(0, run.rfind(':') + 1);
  if (run.ends_with(':')) run.remove_suffix(1);
  if (run.find(':') == 4 &&
      (run.find("::") != std::string_view::npos || std::ranges::count(run, ':') >= colons_in_ipv6))
    return run.size();
  const auto is_in_address = [](char byte) {
    return is_in_token(byte) || byte == '.' || byte == '-' || byte == '+';
  };
  const std::size_t name = count_leading(text, is_in_address);
  if (name == text.size() || text[name] != '@') return 0;
  return name + 1 + count_leading(text.substr(name + 1), is_in_address);
}

bool is_plain_word(std::string_view token) {
  if (!token.empty() && kind_of(token.front()) == Kind::upper) token.remove_prefix(1);
  return token.size() >= 3 &&
         std::ranges::all_of(token, [](char byte) { return kind_of(byte) == Kind::lower; });
}

struct Makeup {
  explicit Makeup(std::string_view text) {
    std::size_t run = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const Kind kind = kind_of(text[at]);
      seen |= 1U << static_cast<unsigned>(kind);
      turns += at > 0 && (kind == Kind::digit) != (kind_of(text[at - 1]) == Kind::digit);
      run = kind == Kind::lower ? run + 1 : 0;
      in_syllables += run == 3 ? 3 : run > 3;
    }
  }
  bool has(Kind kind) const { return (seen >> static_cast<unsigned>(kind) & 1) != 0; }

  unsigned seen = 0;
  // From digits to something else, or back.
  unsigned turns = 0;
  // Letters in runs of three or more of lower case, which camelCase is full of and base64 is not.
  std::size_t in_syllables = 0;
};

bool looks_like_base64(std::string_view text) {
  const Makeup makeup(text);
  if (text.size() < 7 || !makeup.has(Kind::lower) || !makeup.has(Kind::upper)) return false;
  return makeup.in_syllables * 3 < text.size() ||
         (makeup.turns >= 4 && makeup.in_syllables * 2 < text.size());
}

void fold_token(std::string_view token, std::string& prefix) {
  constexpr std::size_t longest_word = 31;
  const Makeup makeup(token);
  const bool is_hexadecimal_id =
      token.size() >= 6 && makeup.has(Kind::digit) && std::ranges::all_of(token, is_hexadecimal);
  if (is_hexadecimal_id || (makeup.turns >= 3 && token.size() >= 6) || token.size() > longest_word)
    return append_star(prefix);
  for (const char byte : token) kind_of(byte) == Kind::digit ? append_star(prefix) : prefix.push_back(byte);
}

// Of the tokens and joiners that start the text, up to a plain word, a known ID or a separator.
std::size_t length_of_run(std::string_view text) {
  std::size_t end = count_leading(text, is_in_token);
  for (std::size_t at = end;;) {
    at += count_leading(text.substr(at), [](char byte) { return kind_of(byte) == Kind::joiner; });
    const std::string_view token = text.substr(at, count_leading(text.substr(at), is_in_token));
    if (token.empty()) return at;
    if (is_plain_word(token) || length_of_known_id(text.substr(at)) > 0) return end;
    end = at += token.size();
  }
}

// Folds the start of a text that starts with a token, and gives how much of it that was.
std::size_t fold_start(std::string_view text, std::string& prefix) {
  if (const std::size_t length = length_of_known_id(text)) {
    append_star(prefix);
    return length;
  }
  const std::string_view token = text.substr(0, count_leading(text, is_in_token));
  if (is_plain_word(token)) {
    prefix.append(token);
    return token.size();
  }
  const std::string_view run = text.substr(0, length_of_run(text));
  // A key's first token is seldom a part of its ID.
  const bool is_short_tag = prefix.empty() && token.size() <= 3;
  if (is_short_tag || !looks_like_base64(run)) {
    fold_token(token, prefix);
    return token.size();
  }
  const bool is_first_of_field = prefix.size() >= 2 && kind_of(prefix[prefix.size() - 2]) == Kind::separator;
  if (is_first_of_field && kind_of(prefix.back()) == Kind::joiner) prefix.pop_back();
  append_star(prefix);
  return run.size();
}

}  // namespace

void fold_key(std::string_view key, std::string& prefix) {
  std::string_view rest = key.substr(0, length_of_text(key.substr(0, max_prefix_length)));
  const bool is_cut = rest.size() < key.size();
  // Binary data may begin like text.
  if (is_cut)
    rest = rest.substr(0, rest.find_last_of(rest.find(':') == std::string_view::npos ? "_-./" : ":") + 1);
  prefix.clear();
  while (!rest.empty()) {
    if (is_in_token(rest.front())) {
      rest.remove_prefix(fold_start(rest, prefix));
    } else {
      prefix.push_back(rest.front());
      rest.remove_prefix(1);
    }
  }
  if (is_cut) append_star(prefix);
}

std::string_view next_word(std::string_view prefix, std::size_t from) {
  while (from < prefix.size() && !is_letter(prefix[from])) ++from;
  std::size_t end = from;
  while (end < prefix.size() && is_letter(prefix[end])) ++end;
  return prefix.substr(from, end - from);
}

std::string with_word_folded(std::string_view prefix, std::string_view word) {
  const auto start = static_cast<std::size_t>(word.data() - prefix.data());
  std::string folded(prefix.substr(0, start));
  append_star(folded);
  for (const char byte : prefix.substr(start + word.size()))
    byte == '*' ? append_star(folded) : folded.push_back(byte);
  return folded;
}

}  // namespace aerie

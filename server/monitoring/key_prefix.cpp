#include "server/monitoring/key_prefix.h"

#include <array>
#include <cstdint>

// A key is fields, which `:` and the like divide. A field is tokens, which `_`, `-` and `.` join.
namespace aerie {
namespace {

enum class Kind : std::uint8_t { letter, hex_letter, digit, joiner, separator, at_sign, control };

constexpr std::array<Kind, 256> kinds = [] {
  std::array<Kind, 256> all{};
  for (std::size_t byte = 0; byte < 128; ++byte)
    all[byte] = byte < ' ' || byte == 127 ? Kind::control : Kind::separator;
  const auto set = [&](std::string_view bytes, Kind kind) {
    for (const char byte : bytes) all[static_cast<unsigned char>(byte)] = kind;
  };
  set("ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ", Kind::letter);
  set("abcdefABCDEF", Kind::hex_letter);
  set("0123456789", Kind::digit);
  set("_-.+", Kind::joiner);
  set("@", Kind::at_sign);
  return all;
}();

Kind kind_of(char byte) { return kinds[static_cast<unsigned char>(byte)]; }
bool is_letter(char byte) { return kind_of(byte) <= Kind::hex_letter; }

struct Makeup {
  explicit Makeup(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      seen |= 1U << static_cast<unsigned>(kind_of(text[at]));
      turns += at > 0 && (kind_of(text[at]) == Kind::digit) != (kind_of(text[at - 1]) == Kind::digit);
    }
  }
  bool has(Kind kind) const { return (seen >> static_cast<unsigned>(kind) & 1) != 0; }

  unsigned seen = 0;
  // From digits to something else, or back.
  unsigned turns = 0;
};

// So that a date or an ID of several parts gives one star, and not `*-*-*`.
void append_star(std::string& prefix) {
  const std::size_t size = prefix.size();
  if (size >= 2 && prefix[size - 2] == '*' && kind_of(prefix[size - 1]) == Kind::joiner) prefix.pop_back();
  if (!prefix.ends_with('*')) prefix.push_back('*');
}

// Shorter runs of hexadecimal digits are as likely to be words.
bool is_hexadecimal_id(std::string_view text, const Makeup& makeup) {
  return !makeup.has(Kind::letter) && makeup.has(Kind::digit) && text.size() >= 8;
}

void fold_token(std::string_view token, std::string& prefix) {
  constexpr std::size_t longest_word = 31;
  const Makeup makeup(token);
  if (is_hexadecimal_id(token, makeup) || (makeup.turns >= 2 && token.size() >= 6) ||
      token.size() > longest_word)
    return append_star(prefix);
  for (const char byte : token) kind_of(byte) == Kind::digit ? append_star(prefix) : prefix.push_back(byte);
}

template <class FoldPart>
void fold_parts(std::string_view text, Kind divider, std::string& prefix, FoldPart fold_part) {
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && kind_of(text[at]) != divider) continue;
    fold_part(text.substr(start, at - start), prefix);
    if (at < text.size()) prefix.push_back(text[at]);
    start = at + 1;
  }
}

void fold_field(std::string_view field, std::string& prefix) {
  constexpr std::size_t uuid_length = 36;
  const Makeup makeup(field);
  if (makeup.has(Kind::at_sign) || (field.size() == uuid_length && is_hexadecimal_id(field, makeup)))
    return append_star(prefix);
  if (!makeup.has(Kind::digit) && field.size() < uuid_length) {
    prefix.append(field);
    return;
  }
  fold_parts(field, Kind::joiner, prefix, fold_token);
}

}  // namespace

void fold_key(std::string_view key, std::string& prefix) {
  std::string_view head = key.substr(0, max_prefix_length);
  // Binary data has any byte, so nothing from its field on is text.
  std::size_t field_start = 0;
  bool is_cut = head.size() < key.size();
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (kind_of(head[at]) == Kind::separator) field_start = at + 1;
    if (kind_of(head[at]) != Kind::control) continue;
    is_cut = true;
    break;
  }
  if (is_cut) head = head.substr(0, field_start);
  prefix.clear();
  fold_parts(head, Kind::separator, prefix, fold_field);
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

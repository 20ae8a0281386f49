#include "tests/bench/request_template.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "protocol/words.h"

namespace aerie::bench {
namespace {

constexpr std::size_t number_width = 12;

void append_header(std::string& out, char type, std::size_t count) {
  std::array<char, 24> text{type};
  out.append(text.data(), std::copy_n("\r\n", 2, std::to_chars(&text[1], &text[22], count).ptr));
}

void append_number(std::string& out, std::uint64_t number) {
  std::array<char, number_width> digits{};
  for (std::size_t at = number_width; at-- > 0; number /= 10)
    digits[at] = static_cast<char>('0' + number % 10);
  out.append(digits.data(), digits.size());
}

// From `minimum` to just below `maximum`, evenly on a logarithmic scale.
std::uint64_t log_uniform(std::uint64_t minimum, std::uint64_t maximum, aerie::Random& random) {
  if (minimum == maximum) return minimum;
  const double share = std::ldexp(static_cast<double>(random.next() >> 11), -53);
  const double span = static_cast<double>(maximum) / static_cast<double>(minimum);
  return static_cast<std::uint64_t>(static_cast<double>(minimum) * std::pow(span, share));
}

}  // namespace

RequestTemplate::RequestTemplate(std::string_view text) {
  for (const std::string& word : protocol::split_words(text).value_or(std::vector<std::string>()))
    words_.push_back(parse_word(word));
  if (words_.empty()) throw std::invalid_argument("not a command: " + std::string(text));
}

RequestTemplate::Word RequestTemplate::parse_word(std::string_view text) {
  const std::size_t open = text.rfind('{');
  if (open == std::string_view::npos || !text.ends_with('}')) return {std::string(text)};
  Word word{std::string(text.substr(0, open)), Kind::next};
  const std::string inside(text.substr(open + 1, text.size() - open - 2));
  if (inside == "next") return word;
  const std::string name = inside.substr(0, inside.find(':'));
  if (name != "any" && name != "zipf" && name != "bytes")
    throw std::invalid_argument("no such placeholder: " + inside);
  word.kind = name == "any" ? Kind::any : (name == "zipf" ? Kind::zipf : Kind::bytes);
  word.minimum = std::stoull(inside.substr(name.size() + 1));
  word.maximum = std::stoull(inside.substr(inside.find_last_of(":-") + 1));
  return word;
}

void RequestTemplate::append_to(std::string& out, std::uint64_t request_number, aerie::Random& random) const {
  append_header(out, '*', words_.size());
  for (const Word& word : words_) {
    std::size_t added = word.kind == Kind::plain ? 0 : number_width;
    if (word.kind == Kind::bytes) added = log_uniform(word.minimum, word.maximum, random);
    append_header(out, '$', word.start.size() + added);
    out += word.start;
    switch (word.kind) {
      case Kind::plain: break;
      case Kind::any: append_number(out, random.below(word.maximum)); break;
      case Kind::zipf: append_number(out, log_uniform(1, word.maximum + 1, random) - 1); break;
      case Kind::next: append_number(out, request_number); break;
      case Kind::bytes: out.append(added, 'v'); break;
    }
    out += "\r\n";
  }
}

}  // namespace aerie::bench

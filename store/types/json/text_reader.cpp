#include "store/types/json/text_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <new>
#include <string>
#include <vector>

#include "base/numbers.h"
#include "store/types/json/limits.h"

namespace aerie::store::json {
namespace {

namespace dom = simdjson::dom;

// RedisJSON reads -0, and an integer beyond 64 bits, as a double. simdjson has 0 for one, and refuses the
// other.
bool needs_fraction(std::string_view token) {
  if (token == "-0") return true;
  const auto overflows = [token](auto value) {
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
    return error == std::errc::result_out_of_range && end == token.data() + token.size();
  };
  return token.starts_with('-') ? overflows(std::int64_t{}) : overflows(std::uint64_t{});
}

bool is_in_number(char c) {
  return (c >= '0' && c <= '9') || std::string_view("+-.eE").find(c) != std::string_view::npos;
}

bool may_have_negative_zero(std::string_view text) {
  for (std::size_t at = text.find("-0"); at != std::string_view::npos; at = text.find("-0", at + 2)) {
    if (at + 2 == text.size() || std::string_view(",]} \t\r\n").find(text[at + 2]) != std::string_view::npos)
      return true;
  }
  return false;
}

std::string with_fractions(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    if (text[start] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else if (is_in_number(text[start])) {
      while (end < text.size() && is_in_number(text[end])) ++end;
    }
    const std::string_view token = text.substr(start, end - start);
    result += token;
    if (needs_fraction(token)) result += ".0";
  }
  return result;
}

class Parser {
 public:
  // The result lasts until the next call.
  dom::element parse(std::string_view text) {
    dom::element root;
    simdjson::error_code error =
        may_have_negative_zero(text) ? simdjson::NUMBER_ERROR : try_parse(text, root);
    if (error == simdjson::NUMBER_ERROR) error = try_parse(with_fractions(text), root);
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error == simdjson::DEPTH_ERROR) throw Refusal("ERR recursion limit exceeded");
    if (error) throw Refusal(std::string("ERR invalid JSON: ") + simdjson::error_message(error));
    return root;
  }

 private:
  simdjson::error_code try_parse(std::string_view text, dom::element& root) {
    padded_.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    return parser_.parse(padded_.data(), text.size(), false).get(root);
  }

  dom::parser parser_;
  std::string padded_;
};

// Hands a parsed text to a Builder.
class Walk {
 public:
  Walk(dom::element root, std::optional<Precision> precision) : precision_(precision) { add(root); }

  bool done() const { return open_.empty(); }
  void step() {
    Open& open = open_.back();
    if (open.is_object ? open.member == open.members_end : open.element == open.elements_end) {
      open_.pop_back();
      return builder_.close();
    }
    if (!open.is_object) {
      const dom::element element = *open.element;
      ++open.element;
      if (!open.narrows) return add(element);
      return builder_.add_number(narrow(element.get_double().value_unsafe(), *precision_));
    }
    const dom::key_value_pair member = *open.member;
    ++open.member;
    builder_.add_name(member.key);
    add(member.value);
  }
  BuiltValue finish() { return builder_.finish(); }

 private:
  struct Open {
    bool is_object = false;
    bool narrows = false;
    dom::array::iterator element;
    dom::array::iterator elements_end;
    dom::object::iterator member;
    dom::object::iterator members_end;
  };

  void add(dom::element value) {
    switch (value.type()) {
      case dom::element_type::NULL_VALUE: return builder_.add_null();
      case dom::element_type::BOOL: return builder_.add_boolean(value.get_bool().value_unsafe());
      case dom::element_type::INT64: return builder_.add_number(value.get_int64().value_unsafe());
      case dom::element_type::UINT64:
        return builder_.add_number(number_of(value.get_uint64().value_unsafe()));
      case dom::element_type::DOUBLE: return builder_.add_number(value.get_double().value_unsafe());
      case dom::element_type::STRING: return builder_.add_string(value.get_string().value_unsafe());
      case dom::element_type::ARRAY: return open(value.get_array().value_unsafe());
      case dom::element_type::OBJECT: return open(value.get_object().value_unsafe());
    }
  }
  void open(dom::array array) {
    builder_.open(Kind::array);
    bool narrows = precision_.has_value();
    for (auto element = array.begin(); narrows && element != array.end(); ++element)
      narrows = (*element).is_number();
    open_.push_back({.narrows = narrows, .element = array.begin(), .elements_end = array.end()});
  }
  void open(dom::object object) {
    builder_.open(Kind::object);
    open_.push_back({.is_object = true, .member = object.begin(), .members_end = object.end()});
  }

  std::optional<Precision> precision_;
  Builder builder_;
  std::vector<Open> open_;
};

BuiltValue parse_with(Parser& parser, std::string_view text, std::optional<Precision> precision) {
  Walk walk(parser.parse(text), precision);
  while (!walk.done()) walk.step();
  return walk.finish();
}

}  // namespace

bool is_utf8(std::string_view text) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  return (text.size() <= 32 && std::all_of(text.begin(), text.end(), is_ascii)) ||
         simdjson::validate_utf8(text.data(), text.size());
}

BuiltValue parse(std::string_view text, std::optional<Precision> precision) {
  if (const std::optional<std::int64_t> integer = parse_integer(text)) return {Fragment::number(*integer)};
  // A parser's buffers are many times the text, so only those for short ones are kept.
  constexpr std::size_t longest_for_kept_parser = std::size_t{64} * 1024;
  static Parser kept;
  if (text.size() <= longest_for_kept_parser) return parse_with(kept, text, precision);
  Parser own;
  return parse_with(own, text, precision);
}

struct TextReader::State {
  explicit State(std::string_view text) : walk(parser.parse(text), std::nullopt) {}

  Parser parser;
  Walk walk;
};

TextReader::TextReader(std::string_view text) : state_(std::make_unique<State>(text)) {}
TextReader::~TextReader() = default;

std::optional<BuiltValue> TextReader::read_some() {
  constexpr int steps_per_slice = 512;
  Walk& walk = state_->walk;
  for (int left = steps_per_slice; left > 0 && !walk.done(); --left) walk.step();
  return walk.done() ? std::optional(walk.finish()) : std::nullopt;
}

}  // namespace aerie::store::json

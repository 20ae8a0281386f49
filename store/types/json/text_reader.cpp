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

Parser& kept_parser() {
  static Parser parser;
  return parser;
}

// Calls use(the parsed text).
auto with_parsed(std::string_view text, const auto& use) {
  // A parser's buffers are many times the text, so only those for short ones are kept.
  constexpr std::size_t longest_for_kept_parser = std::size_t{64} * 1024;
  if (text.size() <= longest_for_kept_parser) return use(kept_parser().parse(text));
  Parser own;
  return use(own.parse(text));
}

void add_scalar(Builder& builder, dom::element value) {
  switch (value.type()) {
    case dom::element_type::BOOL: return builder.add_boolean(value.get_bool().value_unsafe());
    case dom::element_type::INT64: return builder.add_number(value.get_int64().value_unsafe());
    case dom::element_type::UINT64: return builder.add_number(number_of(value.get_uint64().value_unsafe()));
    case dom::element_type::DOUBLE: return builder.add_number(value.get_double().value_unsafe());
    case dom::element_type::STRING: return builder.add_string(value.get_string().value_unsafe());
    default: return builder.add_null();
  }
}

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
    if (value.is_array()) return open(value.get_array().value_unsafe());
    if (value.is_object()) return open(value.get_object().value_unsafe());
    add_scalar(builder_, value);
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

void require(bool is_sound) {
  if (!is_sound) throw Refusal("ERR invalid JSON");
}

bool is_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; }

}  // namespace

bool is_utf8(std::string_view text) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  return (text.size() <= 32 && std::all_of(text.begin(), text.end(), is_ascii)) ||
         simdjson::validate_utf8(text.data(), text.size());
}

BuiltValue parse(std::string_view text, std::optional<Precision> precision) {
  if (const std::optional<std::int64_t> integer = parse_integer(text)) return {Fragment::number(*integer)};
  return with_parsed(text, [precision](dom::element root) {
    Walk walk(root, precision);
    while (!walk.done()) walk.step();
    return walk.finish();
  });
}

void TextReader::read(std::string_view piece) {
  while (!piece.empty()) {
    if (within_ == Within::nothing) {
      piece.remove_prefix(read_between_tokens(piece[0]));
    } else {
      piece.remove_prefix(within_ == Within::word ? read_word(piece) : read_string(piece));
    }
  }
}

BuiltValue TextReader::finish() {
  if (within_ == Within::word) end_token();
  require(open_.empty() && expected_ == Expected::comma);
  return builder_.finish();
}

std::size_t TextReader::read_between_tokens(char byte) {
  if (is_blank(byte)) return 1;
  if (byte == ']' || byte == '}') {
    close(byte == ']' ? Kind::array : Kind::object);
    return 1;
  }
  is_just_opened_ = false;
  if (expected_ == Expected::comma) {
    require(byte == ',' && !open_.empty());
    expected_ = open_.back() == Kind::array ? Expected::value : Expected::name;
  } else if (expected_ == Expected::colon) {
    require(byte == ':');
    expected_ = Expected::value;
  } else if (byte == '[' || byte == '{') {
    require(expected_ == Expected::value);
    builder_.open(open_.emplace_back(byte == '[' ? Kind::array : Kind::object));
    expected_ = byte == '[' ? Expected::value : Expected::name;
    is_just_opened_ = true;
  } else {
    require(byte == '"' || expected_ == Expected::value);
    within_ = byte == '"' ? Within::string : Within::word;
    token_.assign(1, byte);
    has_escapes_ = false;
  }
  return 1;
}

std::size_t TextReader::read_word(std::string_view piece) {
  const auto ends_word = [](char byte) {
    return byte == ',' || byte == ']' || byte == '}' || is_blank(byte);
  };
  const auto size = static_cast<std::size_t>(std::ranges::find_if(piece, ends_word) - piece.begin());
  token_ += piece.substr(0, size);
  if (size < piece.size()) end_token();
  return size;
}

std::size_t TextReader::read_string(std::string_view piece) {
  if (within_ == Within::escape) {
    token_ += piece[0];
    within_ = Within::string;
    return 1;
  }
  const auto is_special = [](unsigned char byte) { return byte == '"' || byte == '\\' || byte < 0x20; };
  const auto plain = static_cast<std::size_t>(std::ranges::find_if(piece, is_special) - piece.begin());
  token_ += piece.substr(0, plain + 1);
  if (plain == piece.size()) return plain;
  if (piece[plain] == '"') {
    end_token();
  } else {
    require(piece[plain] == '\\');
    within_ = Within::escape;
    has_escapes_ = true;
  }
  return plain + 1;
}

void TextReader::close(Kind kind) {
  require(!open_.empty() && open_.back() == kind && (is_just_opened_ || expected_ == Expected::comma));
  open_.pop_back();
  builder_.close();
  expected_ = Expected::comma;
  is_just_opened_ = false;
}

void TextReader::end_token() {
  if (within_ == Within::word) {
    if (const std::optional<std::int64_t> integer = parse_integer(token_)) {
      builder_.add_number(*integer);
    } else {
      with_parsed(token_, [this](dom::element value) { add_scalar(builder_, value); });
    }
  } else if (has_escapes_) {
    with_parsed(token_, [this](dom::element value) { add_string(value.get_string().value_unsafe()); });
  } else {
    const std::string_view text = std::string_view(token_).substr(1, token_.size() - 2);
    require(is_utf8(text));
    add_string(text);
  }
  within_ = Within::nothing;
  expected_ = expected_ == Expected::name ? Expected::colon : Expected::comma;
}

void TextReader::add_string(std::string_view text) {
  if (expected_ == Expected::name) {
    builder_.add_name(text);
  } else {
    builder_.add_string(text);
  }
}

}  // namespace aerie::store::json

#include "store/types/json/path.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "store/types/json/limits.h"
#include "store/types/json/text_reader.h"

namespace aerie::store::json {
namespace {

// What a name may have without quotes.
constexpr auto bare_characters = [] {
  std::array<bool, 256> allowed{};
  for (std::size_t letter = 0; letter < 26; ++letter) allowed['a' + letter] = allowed['A' + letter] = true;
  for (const char c : std::string_view("0123456789#$%+-/:^_`~")) allowed[static_cast<std::size_t>(c)] = true;
  return allowed;
}();

bool is_bare(char c) { return bare_characters[static_cast<unsigned char>(c)]; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

// `quoted` is what lay between the quotes.
std::string unescape(std::string_view quoted) {
  std::string text;
  for (std::size_t at = 0; at < quoted.size(); ++at) text += quoted[quoted[at] == '\\' ? ++at : at];
  return text;
}

}  // namespace

// By recursive descent. Spaces may stand between any two tokens.
class Path::Parser {
 public:
  Parser(Path& path, std::string_view text) : path_(path), text_(text) {}

  void read_path() {
    if (text_ == ".") return;
    if (!path_.is_legacy_) {
      ++at_;
    } else if (!text_.starts_with('.')) {
      path_.steps_.push_back(read_selector());
    }
    read_steps(path_.steps_);
    if (at_ != text_.size()) fail("'.' or '['");
  }

 private:
  // Counts a level of nesting while it lives.
  class Level {
   public:
    explicit Level(std::size_t& nesting) : nesting_(nesting) {
      if (++nesting_ > max_path_nesting) throw Refusal("ERR the path is nested too deeply");
    }
    ~Level() { --nesting_; }

   private:
    std::size_t& nesting_;
  };

  [[noreturn]] void fail(std::string_view expected) const {
    throw Refusal("ERR invalid path at position " + std::to_string(at_) + ": expected " +
                  std::string(expected));
  }
  void count_part() {
    if (++parts_ > max_path_parts) throw Refusal("ERR the path is too long");
  }

  char here() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  char peek() {
    while (here() == ' ') ++at_;
    return here();
  }
  bool accept(std::string_view token) {
    if (peek() != token[0] || !text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail(token);
  }
  bool is_at_quote() { return peek() == '"' || here() == '\''; }
  bool is_at_number() { return peek() == '-' || is_digit(here()); }

  void read_steps(auto& steps) {
    while (peek() == '.' || here() == '[') {
      if (here() == '.' && text_.substr(++at_).starts_with('.')) {
        ++at_;
        steps.push_back({Step::Form::descendants});
      }
      steps.push_back(read_selector());
    }
  }

  // What may follow a dot.
  Step read_selector() {
    count_part();
    if (is_bare(peek())) {
      const std::size_t start = at_;
      while (is_bare(here())) ++at_;
      return {Step::Form::name, text_.substr(start, at_ - start)};
    }
    if (accept("*")) return {Step::Form::wildcard};
    if (!accept("[")) fail("a name, '*' or '['");
    const Step step = read_bracket();
    expect("]");
    return step;
  }

  Bracket& add_bracket() { return *path_.brackets_.emplace_back(std::make_unique<Bracket>()); }

  Step read_bracket() {
    if (accept("*")) return {Step::Form::wildcard};
    if (is_at_quote()) return read_names();
    if (accept("?")) {
      Bracket& bracket = add_bracket();
      bracket.filter = read_condition();
      return {.form = Step::Form::filter, .bracket = &bracket};
    }
    const std::int64_t first = peek() == ':' ? 0 : read_integer();
    if (accept(":")) return read_slice(first);
    if (peek() != ',') return {.form = Step::Form::index, .index = first};
    Bracket& bracket = add_bracket();
    bracket.indexes.push_back(first);
    for (; accept(","); count_part()) bracket.indexes.push_back(read_integer());
    return {.form = Step::Form::indexes, .bracket = &bracket};
  }

  Step read_names() {
    const std::string_view first = read_quoted();
    if (peek() != ',' && first.find('\\') == std::string_view::npos) return {Step::Form::name, first};
    Bracket& bracket = add_bracket();
    bracket.names.push_back(unescape(first));
    for (; accept(","); count_part()) bracket.names.push_back(unescape(read_quoted()));
    if (bracket.names.size() == 1) return {Step::Form::name, bracket.names[0]};
    return {.form = Step::Form::names, .bracket = &bracket};
  }

  Step read_slice(std::int64_t start) {
    Bracket& bracket = add_bracket();
    bracket.start = start;
    if (is_at_number()) bracket.end = read_integer();
    if (accept(":") && is_at_number()) bracket.stride = read_integer();
    if (bracket.stride <= 0) fail("a positive step");
    return {.form = Step::Form::slice, .bracket = &bracket};
  }

  // Only the quote itself and the backslash can be escaped.
  std::string_view read_quoted() {
    if (!is_at_quote()) fail("a quoted string");
    const char quote = text_[at_++];
    const std::size_t start = at_;
    for (; here() != quote; ++at_) {
      if (at_ == text_.size()) fail("a closing quote");
      if (here() != '\\') continue;
      ++at_;
      if (here() != quote && here() != '\\') fail("a quote or a backslash");
    }
    const std::string_view quoted = text_.substr(start, at_++ - start);
    if (!is_utf8(quoted)) fail("UTF-8");
    return quoted;
  }

  void skip_digits() {
    if (!is_digit(here())) fail("a number");
    while (is_digit(here())) ++at_;
  }
  std::string_view read_integer_text() {
    peek();
    const std::size_t start = at_;
    if (here() == '-') ++at_;
    if (here() == '0') {
      ++at_;
    } else {
      skip_digits();
    }
    return text_.substr(start, at_ - start);
  }
  // One that does not fit is as far outside any array as one that just does.
  std::int64_t read_integer() {
    const std::string_view digits = read_integer_text();
    std::int64_t value = digits[0] == '-' ? INT64_MIN : INT64_MAX;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  }

  Condition read_condition() {
    const Level level(nesting_);
    return read_list(Condition::Form::any_of, "||",
                     [&] { return read_list(Condition::Form::all_of, "&&", [&] { return read_test(); }); });
  }

  static Condition joined(Condition::Form form, Condition first) {
    Condition list{form};
    list.parts.push_back(std::move(first));
    return list;
  }
  template <class ReadPart>
  Condition read_list(Condition::Form form, std::string_view separator, const ReadPart& read_part) {
    Condition first = read_part();
    if (!accept(separator)) return first;
    Condition list = joined(form, std::move(first));
    do {
      list.parts.push_back(read_part());
    } while (accept(separator));
    return list;
  }

  Condition read_test() {
    using enum Condition::Form;
    static constexpr std::array<std::pair<std::string_view, Condition::Form>, 7> operators{
        {{"==", equal},
         {"!=", not_equal},
         {"<=", less_or_equal},
         {">=", greater_or_equal},
         {"<", less},
         {">", greater},
         {"=~", matches}}};
    if (accept("(")) {
      Condition inner = read_condition();
      expect(")");
      return inner;
    }
    Condition test{.left = read_operand()};
    for (const auto& [token, form] : operators) {
      if (!accept(token)) continue;
      test.form = form;
      test.right = read_operand();
      break;
    }
    return test;
  }

  Operand read_operand() {
    count_part();
    if (peek() != '@' && here() != '$') return {.literal = read_literal()};
    Operand operand{text_[at_++] == '@' ? Operand::Form::from_current : Operand::Form::from_root};
    if (is_bare(peek()) || here() == '*') operand.steps.push_back(read_selector());
    read_steps(operand.steps);
    return operand;
  }

  Fragment read_literal() {
    if (is_at_quote()) return Fragment::string(unescape(read_quoted()));
    if (accept("null")) return Fragment::null();
    if (accept("true")) return Fragment::boolean(true);
    if (accept("false")) return Fragment::boolean(false);
    if (!is_at_number()) fail("'@', '$' or a literal");
    const std::size_t start = at_;
    read_integer_text();
    if (here() == '.') {
      ++at_;
      skip_digits();
    }
    return parse(text_.substr(start, at_ - start)).fragment;
  }

  Path& path_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t parts_ = 0;
  std::size_t nesting_ = 0;
};

Path::Path(std::string_view text) : is_legacy_(is_legacy(text)) { Parser(*this, text).read_path(); }

bool Path::is_static() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step& step) {
    return step.form == Step::Form::name || step.form == Step::Form::index;
  });
}

std::string step_for_name(std::string_view name) {
  std::string step = "[\"";
  for (const char c : name) {
    if (c == '"' || c == '\\') step += '\\';
    step += c;
  }
  return step + "\"]";
}

}  // namespace aerie::store::json

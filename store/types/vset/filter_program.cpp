#include "store/types/vset/filter_program.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "base/numbers.h"

namespace aerie::store::vset {
namespace {

struct Spelling {
  std::string_view text;
  Operation operation;
  int precedence;
};

// One that starts another comes after it.
constexpr std::array<Spelling, 19> operators{{
    {"**", Operation::power, 5},
    {"*", Operation::multiply, 4},
    {"/", Operation::divide, 4},
    {"%", Operation::remainder, 4},
    {"+", Operation::add, 3},
    {"-", Operation::subtract, 3},
    {"<=", Operation::less_or_equal, 2},
    {"<", Operation::less, 2},
    {">=", Operation::greater_or_equal, 2},
    {">", Operation::greater, 2},
    {"==", Operation::equal, 2},
    {"!=", Operation::not_equal, 2},
    {"in", Operation::in, 2},
    {"and", Operation::logical_and, 1},
    {"&&", Operation::logical_and, 1},
    {"or", Operation::logical_or, 0},
    {"||", Operation::logical_or, 0},
    {"not", Operation::logical_not, 6},
    {"!", Operation::logical_not, 6},
}};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }
constexpr bool is_in_operator(char c) {
  return is_letter(c) || std::string_view("+-*%/!()<>=|&").find(c) != std::string_view::npos;
}

// Turns infix into postfix, with a stack of the operators and brackets that wait for their right side.
class Parser {
 public:
  Parser(std::string_view expression, FilterProgram& program)
      : expression_(expression), rest_(expression), program_(program) {}

  void parse() {
    while (skip_spaces()) read_token();
    emit_down_to(0);
    if (is_misordered_ || wants_operand_ || !waiting_.empty()) fail_near(expression_);
    number_fields();
  }

 private:
  // As Redis does, it quotes the whole expression when nothing of it is left.
  [[noreturn]] void fail_near(std::string_view text) const {
    constexpr std::size_t max_quoted = 1024;
    throw FilterError("syntax error in FILTER expression near: " +
                      std::string((text.empty() ? expression_ : text).substr(0, max_quoted)));
  }

  char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_while(bool (*belongs)(char)) {
    return take(
        static_cast<std::size_t>(std::find_if_not(rest_.begin(), rest_.end(), belongs) - rest_.begin()));
  }
  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }
  // False at the end.
  bool skip_spaces() {
    take_while(is_space);
    return !rest_.empty();
  }

  void read_token() {
    if (const std::optional<Operand> literal = read_literal(wants_operand_)) return add_constant(*literal);
    if (accept("null")) return add_constant({});
    if (accept("[")) return add_constant(read_list());
    if (accept(".")) return add_field(take_while(is_in_name));
    if (accept("(")) return open_bracket();
    if (accept(")")) return close_bracket();
    for (const Spelling& spelling : operators) {
      if (accept(spelling.text)) return add_operator(spelling);
    }
    take_while(is_in_operator);
    fail_near(rest_);
  }

  std::optional<Operand> read_literal(bool may_have_sign) {
    if (peek() == '"' || peek() == '\'') return read_string();
    if (is_digit(peek(may_have_sign && peek() == '-' ? 1 : 0))) return read_number();
    return std::nullopt;
  }

  Operand read_number() {
    const auto is_exponent = [](char c) { return c == 'e' || c == 'E'; };
    const auto is_sign = [](char c) { return c == '-' || c == '+'; };
    std::size_t size = 1;
    while (is_digit(peek(size)) || peek(size) == '.' || is_exponent(peek(size)) ||
           (is_sign(peek(size)) && is_exponent(peek(size - 1)))) {
      ++size;
    }
    const std::optional<double> number = parse_double(take(size));
    if (!number) fail_near(rest_);
    return Operand::of(*number);
  }

  // A backslash keeps the next quote from ending the string, and itself stays in it.
  Operand read_string() {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail_near(expression_);
    return Operand::of(take(end + 1).substr(1, end - 1));
  }

  Operand read_list() {
    std::vector<Operand>& list = program_.lists.emplace_back();
    while (!skip_spaces() || !accept("]")) {
      const std::optional<Operand> item = read_literal(true);
      if (!item) fail_near(rest_);
      list.push_back(*item);
      skip_spaces();
      if (!accept(",") && peek() != ']') fail_near(rest_);
    }
    return Operand::of(list);
  }

  // A token in the wrong place is reported only at the end, since a misspelt one is the more telling error.
  void expect_operand(bool is_operand) { is_misordered_ = is_misordered_ || is_operand != wants_operand_; }

  void add_operand(Operation operation, std::size_t index) {
    expect_operand(true);
    program_.steps.push_back({operation, static_cast<std::uint32_t>(index)});
    wants_operand_ = false;
  }
  void add_constant(const Operand& constant) {
    add_operand(Operation::constant, program_.constants.size());
    program_.constants.push_back(constant);
  }
  void add_field(std::string_view name) {
    add_operand(Operation::field, selected_.size());
    selected_.push_back(name);
  }

  void add_operator(const Spelling& spelling) {
    const bool is_prefix = spelling.operation == Operation::logical_not;
    expect_operand(is_prefix);
    const bool groups_from_right = is_prefix || spelling.operation == Operation::power;
    emit_down_to(spelling.precedence + (groups_from_right ? 1 : 0));
    waiting_.push_back(&spelling);
    wants_operand_ = true;
  }

  void open_bracket() {
    expect_operand(true);
    waiting_.push_back(nullptr);
    wants_operand_ = true;
  }

  void close_bracket() {
    expect_operand(false);
    emit_down_to(0);
    if (waiting_.empty()) {
      is_misordered_ = true;
    } else {
      waiting_.pop_back();
    }
    wants_operand_ = false;
  }

  void emit_down_to(int precedence) {
    for (; !waiting_.empty() && waiting_.back() && waiting_.back()->precedence >= precedence;
         waiting_.pop_back())
      program_.steps.push_back({waiting_.back()->operation});
  }

  void number_fields() {
    std::vector<std::string_view>& fields = program_.fields;
    fields = selected_;
    std::sort(fields.begin(), fields.end());
    fields.erase(std::unique(fields.begin(), fields.end()), fields.end());
    for (FilterProgram::Step& step : program_.steps) {
      if (step.operation != Operation::field) continue;
      const auto field = std::lower_bound(fields.begin(), fields.end(), selected_[step.index]);
      step.index = static_cast<std::uint32_t>(field - fields.begin());
    }
  }

  std::string_view expression_;
  std::string_view rest_;
  FilterProgram& program_;
  // Null stands for an opening bracket.
  std::vector<const Spelling*> waiting_;
  // A name for each step that pushes a field.
  std::vector<std::string_view> selected_;
  bool wants_operand_ = true;
  bool is_misordered_ = false;
};

}  // namespace

FilterProgram::FilterProgram(std::string_view expression) {
  if (expression.size() > max_expression_size) throw FilterError("FILTER expression is longer than 1 MB");
  Parser(expression, *this).parse();
}

}  // namespace aerie::store::vset

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string_view>
#include <vector>

// The compiled form of a FILTER expression.
namespace aerie::store::vset {

// Its text is what to tell the client, without the error's code.
class FilterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What an expression computes with. It owns nothing.
struct Operand {
  enum class Kind : std::uint8_t { null, number, string, list };

  static Operand of(double number) { return {.kind = Kind::number, .number = number}; }
  static Operand of(std::string_view text) { return {.kind = Kind::string, .text = text}; }
  static Operand of(const std::vector<Operand>& list) { return {.kind = Kind::list, .list = &list}; }

  Kind kind = Kind::null;
  double number = 0;
  std::string_view text;
  const std::vector<Operand>* list = nullptr;
};

enum class Operation : std::uint8_t {
  // These push the constant, or the field, with the step's index.
  constant,
  field,
  // This replaces the top of the stack.
  logical_not,
  // These replace the top two.
  power,
  multiply,
  divide,
  remainder,
  add,
  subtract,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  equal,
  not_equal,
  in,
  logical_and,
  logical_or,
};

// Steps for a stack machine, so that no depth of brackets can overflow the server's own stack. It points into
// the expression.
struct FilterProgram {
  static constexpr std::size_t max_expression_size = std::size_t{1} << 20;

  struct Step {
    Operation operation;
    std::uint32_t index = 0;
  };

  // Throws FilterError.
  explicit FilterProgram(std::string_view expression);
  FilterProgram(const FilterProgram&) = delete;
  FilterProgram& operator=(const FilterProgram&) = delete;

  std::vector<Step> steps;
  std::vector<Operand> constants;
  // What the constants that are lists point to.
  std::deque<std::vector<Operand>> lists;
  // The names that the expression selects, sorted and each once.
  std::vector<std::string_view> fields;
};

}  // namespace aerie::store::vset

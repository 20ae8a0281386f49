#include "store/types/vset/filter.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/invariant.h"
#include "base/numbers.h"

namespace aerie::store::vset {
namespace {

using Kind = Operand::Kind;

bool is_true(const Operand& operand) {
  if (operand.kind == Kind::number) return operand.number != 0;
  return operand.kind == Kind::list || !operand.text.empty();
}

}  // namespace

bool Filter::passes(std::string_view attributes) {
  if (attributes.empty() || !attributes_.read(attributes)) return false;
  spend(program_.steps.size());
  stack_.clear();
  for (const auto [operation, index] : program_.steps) {
    if (operation == Operation::constant) {
      stack_.push_back(program_.constants[index]);
    } else if (operation == Operation::field) {
      stack_.push_back(attributes_.field(index));
    } else if (operation == Operation::logical_not) {
      stack_.back() = Operand::of(is_true(stack_.back()) ? 0.0 : 1.0);
    } else {
      const double result = apply(operation, stack_[stack_.size() - 2], stack_.back());
      stack_.pop_back();
      stack_.back() = Operand::of(result);
    }
  }
  return is_true(stack_.back());
}

double Filter::apply(Operation operation, const Operand& left, const Operand& right) {
  // These two functions take as long as many simple steps.
  if (operation == Operation::power || operation == Operation::remainder) spend(16);
  switch (operation) {
    case Operation::power: return std::pow(to_number(left), to_number(right));
    case Operation::multiply: return to_number(left) * to_number(right);
    case Operation::divide: return to_number(left) / to_number(right);
    case Operation::remainder: return std::fmod(to_number(left), to_number(right));
    case Operation::add: return to_number(left) + to_number(right);
    case Operation::subtract: return to_number(left) - to_number(right);
    case Operation::less: return to_number(left) < to_number(right);
    case Operation::less_or_equal: return to_number(left) <= to_number(right);
    case Operation::greater: return to_number(left) > to_number(right);
    case Operation::greater_or_equal: return to_number(left) >= to_number(right);
    case Operation::equal: return are_equal(left, right);
    case Operation::not_equal: return !are_equal(left, right);
    case Operation::in: return is_in(left, right);
    case Operation::logical_and: return is_true(left) && is_true(right);
    case Operation::logical_or: return is_true(left) || is_true(right);
    default: fail_invariant("a filter's operator has two operands");
  }
}

// Whatever is no number, and does not spell one, counts as 0.
double Filter::to_number(const Operand& operand) {
  constexpr std::size_t max_digits = 255;
  if (operand.kind != Kind::string || operand.text.size() > max_digits) return operand.number;
  spend(4 + operand.text.size() / 2);
  const std::size_t start = std::min(operand.text.find_first_not_of(" \t\n\v\f\r"), operand.text.size());
  return parse_double(operand.text.substr(start)).value_or(0);
}

bool Filter::are_equal(const Operand& left, const Operand& right) {
  if (left.kind == Kind::null || right.kind == Kind::null) return left.kind == right.kind;
  if (left.kind != Kind::string || right.kind != Kind::string) return to_number(left) == to_number(right);
  spend(std::min(left.text.size(), right.text.size()) / 64);
  return left.text == right.text;
}

bool Filter::is_in(const Operand& part, const Operand& whole) {
  if (whole.kind == Kind::list) {
    spend(whole.list->size());
    return std::any_of(whole.list->begin(), whole.list->end(),
                       [&](const Operand& item) { return are_equal(part, item); });
  }
  if (part.kind != Kind::string || whole.kind != Kind::string || part.text.size() > whole.text.size())
    return false;
  spend(whole.text.size() / 4);
  // Unlike string_view's find(), this takes linear time.
  return part.text.empty() ||
         memmem(whole.text.data(), whole.text.size(), part.text.data(), part.text.size());
}

void Filter::spend(std::size_t work) {
  if (work > work_left_) throw FilterError("FILTER takes too much work: shorten it, or lower FILTER-EF");
  work_left_ -= work;
}

}  // namespace aerie::store::vset

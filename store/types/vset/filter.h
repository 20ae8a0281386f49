#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "store/types/vset/attributes.h"
#include "store/types/vset/filter_program.h"

namespace aerie::store::vset {

// VSIM's FILTER, for the length of one search.
class Filter {
 public:
  // Over all elements. A unit is an operand, an operator, an item of a list, or a few bytes of a string.
  static constexpr std::size_t max_work = 100'000'000;

  // The expression must outlast it. Throws FilterError.
  explicit Filter(std::string_view expression, std::size_t work_limit = max_work)
      : program_(expression), attributes_(program_.fields), work_left_(work_limit) {}

  // Never if there are no attributes, or they lack a field that the expression names. Throws FilterError once
  // the work is used up.
  bool passes(std::string_view attributes);

 private:
  double apply(Operation operation, const Operand& left, const Operand& right);
  double to_number(const Operand& operand);
  bool are_equal(const Operand& left, const Operand& right);
  bool is_in(const Operand& part, const Operand& whole);
  void spend(std::size_t work);

  FilterProgram program_;
  AttributeReader attributes_;
  std::vector<Operand> stack_;
  std::size_t work_left_;
};

}  // namespace aerie::store::vset

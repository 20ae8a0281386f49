#include "store/types/json/patterns.h"

#include <re2/re2.h>

#include <algorithm>

namespace aerie::store::json {
namespace {

std::size_t program_size(const RE2& pattern) {
  return static_cast<std::size_t>(std::max(pattern.ProgramSize(), 0));
}

}  // namespace

Patterns::Patterns() = default;
Patterns::~Patterns() = default;

bool Patterns::matches(std::string_view text, std::string_view pattern, Budget& budget) {
  const RE2& expression = compiled(pattern, budget);
  // RE2 mostly takes a step for each byte, but at worst one for each byte and instruction.
  budget.spend(Budget::per_value + pattern.size() + text.size() * (1 + program_size(expression) / 32));
  return expression.ok() && RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), expression);
}

const RE2& Patterns::compiled(std::string_view pattern, Budget& budget) {
  constexpr std::size_t max_kept = 16;
  constexpr int max_memory = 1 << 20;
  constexpr std::size_t work_per_unit = 256;
  if (pattern.size() > max_pattern_length) throw Refusal("ERR the pattern is too long");
  if (const auto found = compiled_.find(pattern); found != compiled_.end()) return *found->second;
  if (compiled_.size() == max_kept) compiled_.clear();
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(max_memory);
  auto expression = std::make_unique<RE2>(re2::StringPiece(pattern.data(), pattern.size()), options);
  if (expression->error_code() == RE2::ErrorPatternTooLarge) throw Refusal("ERR the pattern is too complex");
  budget.spend(work_per_unit * (pattern.size() + program_size(*expression)));
  return *compiled_.emplace(pattern, std::move(expression)).first->second;
}

}  // namespace aerie::store::json

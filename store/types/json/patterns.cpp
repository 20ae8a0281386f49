#include "store/types/json/patterns.h"

#include <re2/re2.h>

#include <algorithm>

namespace aerie::store::json {
namespace {

RE2::Options options_for(RE2::Options::Encoding encoding) {
  constexpr int max_memory = 1 << 20;
  RE2::Options options;
  options.set_encoding(encoding);
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(max_memory);
  return options;
}

std::size_t program_size(const RE2& expression) {
  return static_cast<std::size_t>(std::max(expression.ProgramSize(), 0));
}

// About how many instructions can be active at once. A class of Unicode characters has many, of which few
// are, so a long program is measured again without those.
std::size_t width_of(const RE2& expression) {
  constexpr std::size_t short_program = 64;
  const std::size_t size = program_size(expression);
  if (size <= short_program) return size;
  const RE2 for_bytes(expression.pattern(), options_for(RE2::Options::EncodingLatin1));
  return for_bytes.ok() ? std::max(program_size(for_bytes), size / short_program) : size;
}

}  // namespace

struct Patterns::Compiled {
  explicit Compiled(std::string_view pattern)
      : expression(std::string(pattern), options_for(RE2::Options::EncodingUTF8)),
        work_per_byte(1 + width_of(expression) / 4) {}

  RE2 expression;
  // RE2 mostly takes one step for a byte, but at worst one for each active instruction.
  std::size_t work_per_byte;
};

Patterns::Patterns() = default;
Patterns::~Patterns() = default;

bool Patterns::matches(std::string_view text, std::string_view pattern, Budget& budget) {
  constexpr std::size_t max_kept = 64;
  constexpr std::size_t work_to_compile_one = 256;
  if (pattern.size() > max_pattern_length) throw Refusal("ERR the pattern is too long");
  auto found = compiled_.find(pattern);
  if (found == compiled_.end()) {
    if (compiled_.size() == max_kept) compiled_.clear();
    found = compiled_.emplace(pattern, std::make_unique<Compiled>(pattern)).first;
    budget.spend(work_to_compile_one * (pattern.size() + program_size(found->second->expression)));
  }
  const auto& [expression, work_per_byte] = *found->second;
  if (expression.error_code() == RE2::ErrorPatternTooLarge) throw Refusal("ERR the pattern is too complex");
  budget.spend(pattern.size() + text.size() * work_per_byte);
  return expression.ok() && RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), expression);
}

}  // namespace aerie::store::json

#include "store/types/array/regex.h"

#include <re2/re2.h>

namespace aerie::store::arrays {

Regex::Regex(std::string_view pattern, Case letter_case) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_dot_nl(true);
  options.set_max_mem(max_memory);
  compiled_ = std::make_unique<RE2>(to_re2_syntax(pattern, letter_case), options);
  // The syntax has been checked, which leaves only RE2's limits.
  if (!compiled_->ok()) throw RegexError("regular expression is too complex");
}

Regex::Regex(Regex&&) noexcept = default;
Regex& Regex::operator=(Regex&&) noexcept = default;
Regex::~Regex() = default;

std::size_t Regex::steps() const { return static_cast<std::size_t>(compiled_->ProgramSize()); }

bool Regex::is_found_in(std::string_view text) const { return RE2::PartialMatch(text, *compiled_); }

}  // namespace aerie::store::arrays

#include "base/glob.h"

#include <algorithm>
#include <cstddef>

namespace aerie {
namespace {

constexpr int max_star_runs = 1000;

// Signed, because Redis orders the ends of a range as signed bytes.
signed char folded(char byte, Case letter_case) {
  const bool fold = letter_case == Case::insensitive && byte >= 'A' && byte <= 'Z';
  return static_cast<signed char>(fold ? byte - 'A' + 'a' : byte);
}

bool in_range(char byte, char one_end, char other_end, Case letter_case) {
  const auto one = static_cast<signed char>(one_end);
  const auto other = static_cast<signed char>(other_end);
  const signed char value = folded(byte, letter_case);
  return value >= folded(static_cast<char>(std::min(one, other)), letter_case) &&
         value <= folded(static_cast<char>(std::max(one, other)), letter_case);
}

// Consumes a set, from just after its '[' to just after its ']'.
bool take_set(std::string_view& pattern, char byte, Case letter_case) {
  const bool negated = pattern.starts_with('^');
  if (negated) pattern.remove_prefix(1);
  bool found = false;
  while (!pattern.empty() && pattern[0] != ']') {
    if (pattern[0] == '\\' && pattern.size() >= 2) {
      found |= pattern[1] == byte;
      pattern.remove_prefix(2);
    } else if (pattern.size() >= 3 && pattern[1] == '-') {
      found |= in_range(byte, pattern[0], pattern[2], letter_case);
      pattern.remove_prefix(3);
    } else {
      found |= folded(pattern[0], letter_case) == folded(byte, letter_case);
      pattern.remove_prefix(1);
    }
  }
  if (!pattern.empty()) pattern.remove_prefix(1);
  return found != negated;
}

// Consumes the next element that stands for exactly one byte, and says whether `byte` fits it.
bool take_element(std::string_view& pattern, char byte, Case letter_case) {
  char wanted = pattern[0];
  pattern.remove_prefix(1);
  if (wanted == '?') return true;
  if (wanted == '[') return take_set(pattern, byte, letter_case);
  if (wanted == '\\' && !pattern.empty()) {
    wanted = pattern[0];
    pattern.remove_prefix(1);
  }
  return folded(wanted, letter_case) == folded(byte, letter_case);
}

}  // namespace

bool glob_match(std::string_view pattern, std::string_view text, Case letter_case) {
  if (text.empty()) return pattern.empty() || pattern == "*";

  // Only the latest star is ever retried: whatever an earlier one could swallow, this one can too.
  std::string_view after_star;
  int star_runs = 0;
  std::size_t retry_at = std::string_view::npos;
  for (std::size_t at = 0; at < text.size();) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      if (!pattern.starts_with('*') && ++star_runs > max_star_runs) return false;
      after_star = pattern;
      retry_at = at + 1;
    } else if (!pattern.empty() && take_element(pattern, text[at], letter_case)) {
      ++at;
    } else if (retry_at != std::string_view::npos) {
      pattern = after_star;
      at = retry_at++;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace aerie

#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/glob.h"

namespace re2 {
class RE2;
}

namespace aerie::store::arrays {

// Its text is the error's, without the code, and has nothing of the pattern.
class RegexError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A regular expression in the syntax that Redis takes: POSIX's extended one with some of Perl's escapes, over
// bytes. Matching takes time in proportion to the text's length, and at worst also to steps().
class Regex {
 public:
  // For the compiled form, and the states that matching caches.
  static constexpr std::size_t max_memory = std::size_t{512} * 1024;

  // Throws RegexError. Case::insensitive folds ASCII letters.
  Regex(std::string_view pattern, Case letter_case);
  Regex(Regex&&) noexcept;
  Regex& operator=(Regex&&) noexcept;
  ~Regex();

  // The size of the compiled form.
  std::size_t steps() const;
  bool is_found_in(std::string_view text) const;

 private:
  std::unique_ptr<re2::RE2> compiled_;
};

// The same pattern in RE2's syntax, for its Latin-1 mode. Throws RegexError.
std::string to_re2_syntax(std::string_view pattern, Case letter_case);

}  // namespace aerie::store::arrays

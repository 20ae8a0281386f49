#pragma once

#include <string_view>

namespace aerie {

enum class Case : bool { sensitive, insensitive };

// Whether all of `text` matches `pattern`, by the rules of Redis's KEYS:
//
//   *        any run of bytes           [abc] [a-c]   one of these bytes
//   ?        any one byte               [^abc]        any other byte
//   \x       the byte x itself
//
// Every pattern is valid: a set that is never closed ends with the pattern, and a last backslash stands for
// itself. As in Redis, the empty text matches only "" and "*", and a pattern in which more than 1,000 runs of
// stars are followed by something matches nothing. Case::insensitive folds ASCII letters.
// Takes time in proportion to the product of the two lengths at worst, and no memory.
bool glob_match(std::string_view pattern, std::string_view text, Case letter_case = Case::sensitive);

}  // namespace aerie

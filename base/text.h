#pragma once

#include <string>
#include <string_view>

namespace aerie {

constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

// Whether a user's word is `keyword`, in any letter case.
constexpr bool is_keyword(std::string_view word, std::string_view keyword) {
  if (word.size() != keyword.size()) return false;
  for (std::size_t i = 0; i < word.size(); ++i) {
    if (to_lower(word[i]) != to_lower(keyword[i])) return false;
  }
  return true;
}

std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);

}  // namespace aerie

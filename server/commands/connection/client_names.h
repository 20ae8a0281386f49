#pragma once

#include <algorithm>
#include <string_view>

#include "server/command/errors.h"

namespace aerie {

// Whether CLIENT LIST could show the text as one word.
inline bool is_one_word(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= '!' && c <= '~'; });
}

inline std::string_view checked_client_name(std::string_view name) {
  if (!is_one_word(name)) fail("ERR Client names cannot contain spaces, newlines or special characters.");
  return name;
}

}  // namespace aerie

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace aerie {

// What follows this many bytes of a key is one `*`.
inline constexpr std::size_t max_prefix_length = 128;

// Replaces `prefix` by the key with a `*` for each number or ID: `user:*:cart` for `user:1042:cart`.
void fold_key(std::string_view key, std::string& prefix);

// The first word of a prefix from `from` on, or an empty view. A word is a run of letters.
std::string_view next_word(std::string_view prefix, std::size_t from);
// The prefix with a `*` for `word`, which is a view of it.
std::string with_word_folded(std::string_view prefix, std::string_view word);

}  // namespace aerie

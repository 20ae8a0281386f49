#include "server/scripting/long_brackets.h"

#include <algorithm>
#include <set>

namespace aerie {
namespace {

constexpr std::size_t npos = std::string_view::npos;

// These take a position in `source`. A position that they give is at most its size.
std::size_t count_equals(std::string_view source, std::size_t at) {
  return std::min(source.find_first_not_of('=', at), source.size()) - at;
}

// The level of the long bracket at `at`, if there is one. `bracket` is '[' or ']'.
std::optional<std::size_t> level_at(std::string_view source, std::size_t at, char bracket) {
  if (!source.substr(at).starts_with(bracket)) return std::nullopt;
  const std::size_t level = count_equals(source, at + 1);
  if (!source.substr(at + 1 + level).starts_with(bracket)) return std::nullopt;
  return level;
}

std::size_t find_closer(std::string_view source, std::size_t at, std::size_t level) {
  at = source.find(']', at);
  while (at != npos && level_at(source, at, ']') != level) at = source.find(']', at + 1);
  return std::min(at, source.size());
}

std::size_t skip_quoted(std::string_view source, std::size_t at) {
  const char quote = source[at++];
  while (at < source.size() && source[at] != quote) at += source[at] == '\\' ? 2 : 1;
  return std::min(at + 1, source.size());
}

// The next text from `at` on that lies between brackets of level 0 and holds `[[`. One that is never closed
// ends with the source. What follows a malformed token may be misread, but Lua never gets that far.
std::optional<std::string_view> find_nesting(std::string_view source, std::size_t at) {
  while (at < source.size()) {
    const bool is_comment = source.substr(at).starts_with("--");
    if (is_comment) at += 2;
    if (const std::optional<std::size_t> level = level_at(source, at, '[')) {
      const std::size_t start = at + *level + 2;
      const std::size_t end = find_closer(source, start, *level);
      const std::string_view text = source.substr(start, end - start);
      if (level == 0 && text.find("[[") != npos) return text;
      at = end + *level + 2;
    } else if (is_comment) {
      at = source.find_first_of("\r\n", at);
    } else if (source[at] == '"' || source[at] == '\'') {
      at = skip_quoted(source, at);
    } else {
      ++at;
    }
  }
  return std::nullopt;
}

// Half a bracket counts too: text that ends in `]=` would close a level 1 string early.
std::size_t lowest_unused_level(std::string_view source) {
  std::set<std::size_t> used;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source[at] == '[' || source[at] == ']') used.insert(count_equals(source, at + 1));
  }
  std::size_t level = 1;
  while (used.contains(level)) ++level;
  return level;
}

}  // namespace

LongBrackets::LongBrackets(std::string_view source) : source_(source) {
  if (source.find("[[") == npos || !find_nesting(source, 0)) return;
  const std::string equals(lowest_unused_level(source), '=');
  opener_ = '[' + equals + '[';
  closer_ = ']' + equals + ']';
}

std::optional<std::string> LongBrackets::leveled_source(std::size_t max_size) const {
  std::string leveled;
  std::size_t copied = 0;
  while (const std::optional<std::string_view> text = find_nesting(source_, copied)) {
    const auto start = static_cast<std::size_t>(text->data() - source_.data());
    const std::size_t end = start + text->size();
    leveled.append(source_.substr(copied, start - 2 - copied)).append(opener_).append(*text);
    if (end < source_.size()) leveled += closer_;
    copied = std::min(end + 2, source_.size());
    if (leveled.size() + (source_.size() - copied) > max_size) return std::nullopt;
  }
  leveled += source_.substr(copied);
  return leveled;
}

std::string LongBrackets::original_message(std::string_view message) const {
  constexpr std::string_view before_token = " near '";
  std::string original(message);
  const std::size_t quoted = original.find(std::string(before_token) + opener_);
  if (quoted == npos) return original;
  // Lua quotes a token only up to a NUL, so the closer may be missing.
  if (const std::size_t closer = original.find(closer_, quoted); closer != npos) {
    original.replace(closer, closer_.size(), "]]");
  }
  original.replace(quoted + before_token.size(), opener_.size(), "[[");
  return original;
}

}  // namespace aerie

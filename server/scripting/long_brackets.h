// Redis lets a long string or comment hold `[[`, and ends it at the first `]]`. Stock Lua 5.1 refuses that as
// "nesting", but only between brackets of level 0. So such brackets are given a level before Lua sees them:
//
//   --[[ as in [[1,2], 3] ]]     becomes     --[=[ as in [[1,2], 3] ]=]
//
// Values and line numbers stay the same.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace aerie {

class LongBrackets {
 public:
  // `source` must outlive this.
  explicit LongBrackets(std::string_view source);

  // Whether the source has brackets that Lua would refuse.
  bool need_level() const { return !opener_.empty(); }
  // The source with a level in those brackets, or nothing if that would be longer than `max_size`.
  std::optional<std::string> leveled_source(std::size_t max_size) const;
  // A syntax error of the leveled source, with the token that it quotes as the script's author wrote it.
  std::string original_message(std::string_view message) const;

 private:
  std::string_view source_;
  std::string opener_;  // As in "[=[", of a level that the source has nowhere.
  std::string closer_;
};

}  // namespace aerie

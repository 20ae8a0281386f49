#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "server/command/command.h"

namespace aerie {

// In the order of AclCategory's bits.
inline constexpr std::array category_names{
    "@keyspace",  "@read",  "@write",  "@set",         "@sortedset", "@list",       "@hash",
    "@string",    "@array", "@bitmap", "@hyperloglog", "@geo",       "@stream",     "@pubsub",
    "@admin",     "@fast",  "@slow",   "@blocking",    "@dangerous", "@connection", "@transaction",
    "@scripting", "@json",  "@bloom",  "@cuckoo",      "@cms",       "@topk",       "@tdigest"};

// By its name without the '@'.
constexpr std::optional<AclCategory> find_category(std::string_view name) {
  for (std::size_t bit = 0; bit < category_names.size(); ++bit) {
    if (is_keyword(name, category_names[bit] + 1)) return static_cast<AclCategory>(1U << bit);
  }
  return std::nullopt;
}
static_assert(find_category("tdigest") == AclCategory::tdigest);

}  // namespace aerie

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace aerie::admin {

// The fields of an INFO reply.
class InfoReply {
 public:
  InfoReply() = default;
  explicit InfoReply(std::string_view text);

  // Empty, or 0, if it is not there.
  std::string text(const std::string& name) const;
  std::uint64_t number(const std::string& name) const;
  // The fields whose names start with `prefix`, by the rest of their names, and of each the number `part`.
  // For "db0:keys=3,expires=1", "db" and "keys" give 3 for "0".
  std::map<std::string, std::uint64_t> parts(std::string_view prefix, std::string_view part) const;

 private:
  std::map<std::string, std::string> fields_;
};

// The value of `name` in a list such as "keys=3,expires=1", or in a line of CLIENT LIST.
std::optional<std::string_view> find_part(std::string_view list, std::string_view name, char separator = ',');
// 0 unless it is a positive integer.
std::uint64_t to_count(std::string_view text);

}  // namespace aerie::admin

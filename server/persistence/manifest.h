#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aerie {

// The list of the files that make up the AOF, a line each: `file appendonly.aof.2.base.rdb seq 2 type b`.
struct Manifest {
  struct Part {
    std::string name;
    std::int64_t sequence = 0;
  };

  // Throws a std::runtime_error with the line's number and the cause.
  static Manifest parse(std::string_view text);
  static std::optional<std::int64_t> to_sequence(std::string_view text);
  std::string text() const;
  // The base, then the increments.
  std::vector<Part> live_parts() const;
  std::int64_t highest_sequence() const;

  std::optional<Part> base;
  std::vector<Part> increments;
  // Replaced, and yet to be removed.
  std::vector<Part> history;
};

}  // namespace aerie

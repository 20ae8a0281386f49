#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/units.h"

namespace aerie::admin {

using UnixTime = std::chrono::sys_seconds;

// Rounded for people, and exact in JSON.
struct Size {
  ByteCount bytes = 0;
};
// A key, or a part of one: any bytes.
struct KeyName {
  std::string bytes;
};
using Cell = std::variant<std::string, KeyName, std::uint64_t, Size, UnixTime>;

// The names of a table, of its columns and of facts are those of JSON's members. Text shows '_' as a space.
struct Table {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

enum class Severity : std::uint8_t {
  problem,
  unchecked,  // Something could not be read, and so may hide a problem.
  warning,
  note,
};

struct Finding {
  struct Place {
    std::string file;
    std::uint64_t offset = 0;
  };

  Severity severity = Severity::problem;
  // One word, for scripts to select by.
  std::string topic;
  std::string message;
  std::optional<Place> place;
};

// All that a subcommand has to say. output.h prints it.
struct Report {
  void add(Severity severity, std::string topic, std::string message) {
    findings.push_back({severity, std::move(topic), std::move(message)});
  }
  void set(std::string name, Cell value) { facts.emplace_back(std::move(name), std::move(value)); }
  std::uint64_t count(Severity severity) const;
  bool is_fine() const { return count(Severity::problem) + count(Severity::unchecked) == 0; }

  std::vector<std::pair<std::string, Cell>> facts;
  std::vector<Table> tables;
  std::vector<Finding> findings;
  std::string summary;
};

std::string_view name_of(Severity severity);
// "1 key" or "2 keys".
std::string counted(std::uint64_t count, std::string_view noun);
// As 2026-03-01T09:30:00Z.
std::string iso_8601(UnixTime time);

inline constexpr std::size_t max_shown_key_size = 200;
// Printable ASCII, with \\ and \xHH for the other bytes. A longer key than the above ends in "...".
std::string shown_key(std::string_view key);

}  // namespace aerie::admin

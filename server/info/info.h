#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/command/arguments.h"

// The registry behind INFO. It knows no field: each subsystem adds a source of its own, and
// server/monitoring/ has those that belong to none.
namespace aerie {

// In the order that INFO gives them.
enum class InfoSection : std::uint8_t {
  server,
  clients,
  memory,
  persistence,
  threads,
  stats,
  replication,
  cpu,
  hotkeys,
  modules,
  commandstats,
  errorstats,
  latencystats,
  cluster,
  keyspace,
  keysizes,
  debug,  // Only when asked for by name, or by "everything".
};

// The lines of one section. Setting a field again replaces its value and keeps its place.
// No byte of a name or a value can break the format: control characters, and ':' or '#' in a name, become
// '_'.
class InfoFields {
 public:
  void set(std::string_view name, std::string_view value);
  void set(std::string_view name, std::integral auto value) { set(name, std::to_string(+value)); }
  // With two decimals.
  void set(std::string_view name, double value);
  // For a name that comes on several lines, or is known to be new: set() looks at every field so far.
  void add(std::string_view name, std::string_view value);
  // Also sets `name`_human, as "1.50M".
  void set_bytes(std::string_view name, std::uint64_t bytes);

  // Empty if there is no such field.
  std::string_view get(std::string_view name) const;
  const std::vector<std::pair<std::string, std::string>>& all() const { return fields_; }
  void append_to(std::string& text) const;

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// INFO's text, which subsystems fill in. Sources run in the order they were added, and only when asked.
class Info {
 public:
  using Source = std::function<void(InfoFields&)>;

  void add(InfoSection section, Source source) { sources_[section].push_back(std::move(source)); }
  // `names` are INFO's arguments.
  std::string report(Arguments names) const;
  InfoFields fields(InfoSection section) const;

  // For CONFIG RESETSTAT.
  void on_reset(std::function<void()> reset) { resets_.push_back(std::move(reset)); }
  void reset() const {
    for (const auto& reset : resets_) reset();
  }

 private:
  std::map<InfoSection, std::vector<Source>> sources_;
  std::vector<std::function<void()>> resets_;
};

std::string human_bytes(std::uint64_t bytes);

}  // namespace aerie

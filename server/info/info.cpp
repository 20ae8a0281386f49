#include "server/info/info.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace aerie {
namespace {

constexpr std::array<std::string_view, 17> titles = {
    "Server",       "Clients", "Memory",   "Persistence", "Threads",      "Stats",
    "Replication",  "CPU",     "Hotkeys",  "Modules",     "Commandstats", "Errorstats",
    "Latencystats", "Cluster", "Keyspace", "Keysizes",    "Debug"};

std::string_view title_of(InfoSection section) { return titles.at(static_cast<std::size_t>(section)); }

bool is_wanted(InfoSection section, Arguments names) {
  const bool is_default = section != InfoSection::commandstats && section != InfoSection::latencystats &&
                          section != InfoSection::debug;
  if (names.empty()) return is_default;
  return std::any_of(names.begin(), names.end(), [&](std::string_view name) {
    return is_keyword(name, title_of(section)) || is_keyword(name, "everything") ||
           (section != InfoSection::debug && is_keyword(name, "all")) ||
           (is_default && is_keyword(name, "default"));
  });
}

std::string defused(std::string_view text, std::string_view also = "") {
  std::string safe(text);
  const auto is_unsafe = [&](char c) {
    return static_cast<unsigned char>(c) < ' ' || also.find(c) != std::string_view::npos;
  };
  std::replace_if(safe.begin(), safe.end(), is_unsafe, '_');
  return safe;
}

}  // namespace

void InfoFields::set(std::string_view name, std::string_view value) {
  std::string safe_name = defused(name, ":#");
  for (auto& field : fields_) {
    if (field.first != safe_name) continue;
    field.second = defused(value);
    return;
  }
  fields_.emplace_back(std::move(safe_name), defused(value));
}

void InfoFields::set(std::string_view name, double value) { set(name, fmt::format("{:.2f}", value)); }

void InfoFields::add(std::string_view name, std::string_view value) {
  fields_.emplace_back(defused(name, ":#"), defused(value));
}

void InfoFields::set_bytes(std::string_view name, std::uint64_t bytes) {
  set(name, bytes);
  set(std::string(name) + "_human", human_bytes(bytes));
}

std::string_view InfoFields::get(std::string_view name) const {
  const auto field =
      std::ranges::find(fields_, name, [](const auto& one) { return std::string_view(one.first); });
  return field == fields_.end() ? std::string_view() : field->second;
}

void InfoFields::append_to(std::string& text) const {
  for (const auto& [name, value] : fields_) text.append(name).append(":").append(value).append("\r\n");
}

InfoFields Info::fields(InfoSection section) const {
  InfoFields fields;
  for (const Source& source : sources_.at(section)) source(fields);
  return fields;
}

std::string Info::report(Arguments names) const {
  std::string text;
  for (const auto& [section, sources] : sources_) {
    if (!is_wanted(section, names)) continue;
    text += fmt::format("{}# {}\r\n", text.empty() ? "" : "\r\n", title_of(section));
    fields(section).append_to(text);
  }
  return text;
}

std::string human_bytes(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  for (const char unit : std::string_view("KMGTP")) {
    if (amount < 1024) break;
    amount /= 1024;
    if (amount < 1024) return fmt::format("{:.2f}{}", amount, unit);
  }
  return fmt::format("{}B", bytes);
}

}  // namespace aerie

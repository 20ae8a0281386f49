#include "server/persistence/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/numbers.h"
#include "protocol/words.h"
#include "server/command/arguments.h"

namespace aerie {
namespace {

// Pairs with other names, such as Redis 8's replication offsets, are passed over.
void add_line(Manifest& manifest, const std::vector<std::string>& words) {
  Manifest::Part part;
  std::string type;
  if (words.size() % 2 != 0) throw std::runtime_error("a name has no value");
  for (std::size_t index = 0; index < words.size(); index += 2) {
    const std::string& value = words[index + 1];
    if (is_keyword(words[index], "file")) part.name = value;
    if (is_keyword(words[index], "seq")) part.sequence = Manifest::to_sequence(value).value_or(0);
    if (is_keyword(words[index], "type")) type = value;
  }
  if (part.name.empty() || part.sequence == 0) throw std::runtime_error("it needs a file and a positive seq");
  if (part.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw std::runtime_error("the file must be a name, not a path");
  if (is_keyword(type, "b")) {
    if (manifest.base) throw std::runtime_error("there is a second base file");
    manifest.base = std::move(part);
  } else if (is_keyword(type, "i")) {
    if (!manifest.increments.empty() && part.sequence <= manifest.increments.back().sequence)
      throw std::runtime_error("the increments are out of order");
    manifest.increments.push_back(std::move(part));
  } else if (is_keyword(type, "h")) {
    manifest.history.push_back(std::move(part));
  } else {
    throw std::runtime_error("the type must be b, i or h");
  }
}

// A file that came twice would be replayed twice, or removed while it is needed.
void check_names(const Manifest& manifest) {
  std::set<std::string> names;
  for (const auto& parts : {manifest.live_parts(), manifest.history}) {
    for (const Manifest::Part& part : parts) {
      if (!names.insert(part.name).second)
        throw std::runtime_error("it lists " + protocol::quote(part.name) + " twice");
    }
  }
  if (manifest.live_parts().empty()) throw std::runtime_error("it lists no base and no increment");
}

std::string line_of(const Manifest::Part& part, char type) {
  const bool is_plain = std::ranges::all_of(part.name, [](char byte) {
    return byte > ' ' && byte <= '~' && byte != '"' && byte != '\'' && byte != '\\';
  });
  return fmt::format("file {} seq {} type {}\n", is_plain ? part.name : protocol::quote(part.name),
                     part.sequence, type);
}

}  // namespace

std::optional<std::int64_t> Manifest::to_sequence(std::string_view text) {
  // Leaves room to count on.
  constexpr std::int64_t highest_allowed_sequence = std::int64_t{1} << 62;
  const auto number = parse_integer(text);
  return number && *number > 0 && *number <= highest_allowed_sequence ? number : std::nullopt;
}

Manifest Manifest::parse(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Manifest manifest;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with('#')) continue;
    try {
      const auto words =
          line.find('\0') == std::string_view::npos ? protocol::split_words(line) : std::nullopt;
      if (!words) throw std::runtime_error("it is not a list of words");
      if (!words->empty()) add_line(manifest, *words);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  check_names(manifest);
  return manifest;
}

std::string Manifest::text() const {
  std::string text = base ? line_of(*base, 'b') : "";
  for (const Part& part : history) text += line_of(part, 'h');
  for (const Part& part : increments) text += line_of(part, 'i');
  return text;
}

std::vector<Manifest::Part> Manifest::live_parts() const {
  std::vector<Part> parts = increments;
  if (base) parts.insert(parts.begin(), *base);
  return parts;
}

std::int64_t Manifest::highest_sequence() const {
  std::int64_t highest = 0;
  for (const auto& parts : {live_parts(), history}) {
    for (const Part& part : parts) highest = std::max(highest, part.sequence);
  }
  return highest;
}

}  // namespace aerie

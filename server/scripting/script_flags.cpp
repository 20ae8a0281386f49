#include "server/scripting/script_flags.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/text.h"
#include "protocol/words.h"
#include "server/command/errors.h"

namespace aerie {
namespace {

constexpr std::string_view shebang = "#!";

void set_flags(ScriptFlags& flags, std::string_view list) {
  if (list.empty()) return;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::string_view name = list.substr(start, end - start);
    if (!flags.set(name)) throw CommandError("ERR Unexpected flag in script shebang: " + std::string(name));
    start = end + 1;
  }
}

}  // namespace

bool ScriptFlags::set(std::string_view name) {
  for (const ScriptFlagName& known : script_flag_names) {
    if (known.name == name) return this->*known.flag = true;
  }
  return false;
}

ScriptFlags parse_script_shebang(std::string_view script) {
  if (!script.starts_with(shebang)) return {};
  const std::size_t line_end = script.find('\n');
  if (line_end == std::string_view::npos) throw CommandError("ERR Invalid script shebang");
  const auto words = protocol::split_words(script.substr(0, line_end));
  if (!words) throw CommandError("ERR Invalid engine in script shebang");
  if (words->front() != "#!lua")
    throw CommandError("ERR Unexpected engine in script shebang: " + words->front());

  constexpr std::string_view option = "flags=";
  ScriptFlags flags{.declared = true};
  for (auto word = words->begin() + 1; word != words->end(); ++word) {
    if (!word->starts_with(option)) throw CommandError("ERR Unknown lua shebang option: " + *word);
    set_flags(flags, std::string_view(*word).substr(option.size()));
  }
  return flags;
}

std::string parse_library_name(std::string_view code) {
  if (!code.starts_with(shebang)) throw CommandError("ERR Missing library metadata");
  const std::size_t line_end = code.find('\n');
  const auto words = protocol::split_words(code.substr(0, line_end));
  if (line_end == std::string_view::npos || !words) throw CommandError("ERR Invalid library metadata");

  constexpr std::string_view option = "name=";
  std::optional<std::string> name;
  for (auto word = words->begin() + 1; word != words->end(); ++word) {
    if (!is_keyword(word->substr(0, option.size()), option)) {
      throw CommandError("ERR Invalid metadata value given: " + *word);
    }
    if (name) throw CommandError("ERR Invalid metadata value, name argument was given multiple times");
    name = word->substr(option.size());
  }
  if (!name) throw CommandError("ERR Library name was not given");
  if (!is_valid_function_name(*name)) throw CommandError(std::string(invalid_name_error));
  const std::string engine = words->front().substr(shebang.size());
  if (!is_keyword(engine, "lua")) throw CommandError("ERR Engine '" + engine + "' not found");
  return *name;
}

std::string_view without_shebang(std::string_view script) {
  return script.starts_with(shebang) ? script.substr(script.find('\n')) : script;
}

bool is_valid_function_name(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '_';
  });
}

}  // namespace aerie

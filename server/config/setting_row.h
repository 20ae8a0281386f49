#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "server/config/settings.h"
#include "server/config/syntax.h"

namespace aerie {

struct SettingRow;

// Everything that is configured.
struct SettingValues {
  Settings settings;
  std::map<const SettingRow*, std::string> unused;  // what was given for rows that Settings has no member for
};

// How one setting's words become its value, and back. Made by `member` or `unused`, below.
struct SettingType {
  using Lines = std::vector<std::vector<std::string>>;

  // Throws a ConfigError, and then has changed nothing.
  std::function<void(SettingValues&, const SettingRow&, syntax::Words)> assign;
  std::function<std::string(const SettingValues&, const SettingRow&)> show;
  // The value is several words, which may also come as one with spaces in it.
  bool is_list = false;
  // `assign` adds to the value, and empties it when it is given no words.
  bool accumulates = false;
  // The words of each line that CONFIG REWRITE writes, where that is not one line of what `show` gives.
  std::function<Lines(const Settings&)> lines;
};

// One setting, for the file, the flags and CONFIG alike.
struct SettingRow {
  enum class Status : std::uint8_t {
    in_effect,
    irrelevant,  // tunes something that Aerie does not have or need
    not_built,   // would matter, but its feature is missing
  };

  enum Trait : std::uint8_t {
    ordinary = 0,
    immutable = 1 << 0,  // only at start
    guarded = 1 << 1,    // CONFIG SET needs enable-protected-configs
    hidden = 1 << 2,     // CONFIG GET gives it by name, but not for a pattern
    file_only = 1 << 3,  // unknown to CONFIG GET and SET
    secret = 1 << 4,     // the value stays out of messages, SLOWLOG and MONITOR
    critical = 1 << 5,   // data or access depends on it: while not built, only its default is accepted
    reread = 1 << 6,     // a file's name: the same again counts as a change, and another is guarded
    valkey = 1 << 7,     // only Valkey has it, so `CONFIG GET *` leaves it out
  };
  friend void is_bit_set(Trait);

  std::string_view name;
  Status status;
  SettingType type;
  Trait traits = ordinary;
  std::string_view alias;
  // Understood like the alias, but never listed.
  std::string_view valkey_name;

  bool is(Trait trait) const { return has(traits, trait); }
  bool is_named(std::string_view word) const;
  void assign(SettingValues& values, syntax::Words words) const;
  // The same for a line of a file, or a flag. `is_first`: no earlier one has named this setting.
  void assign_line(SettingValues& values, syntax::Words words, bool is_first) const;
  std::string show(const SettingValues& values) const { return type.show(values, *this); }
};

const std::vector<SettingRow>& setting_rows();

// By name or alias, in any letter case. Null if there is none.
const SettingRow* find_setting(std::string_view name);

// The setting that an unknown name may be a slip for, or null.
const SettingRow* nearest_setting(std::string_view name);

// The parts of setting_rows().
std::vector<SettingRow> rows_with_members();
std::vector<SettingRow> cluster_rows();
std::vector<SettingRow> module_rows();
std::vector<SettingRow> rows_without_members();
std::vector<SettingRow> valkey_rows();

namespace syntax {

template <typename Syntax>
concept OfList = requires(Syntax syntax, Words words) {
  syntax.parse(words);
};

template <typename Syntax>
auto parse_words(const Syntax& syntax, Words words) {
  if constexpr (OfList<Syntax>) {
    return syntax.parse(words);
  } else {
    if (words.size() != 1) wrong_number_of_arguments();
    return syntax.parse(words[0]);
  }
}

// A setting that is kept in `field`.
template <typename T, typename Syntax>
SettingType member(T Settings::*field, const Syntax& syntax) {
  const auto assign = [=](SettingValues& values, const SettingRow&, Words words) {
    values.settings.*field = static_cast<T>(parse_words(syntax, words));
  };
  const auto show = [=](const SettingValues& values, const SettingRow&) {
    const T& value = values.settings.*field;
    if constexpr (std::is_enum_v<T> && !BitSet<T>) {
      return syntax.show(static_cast<std::size_t>(value));
    } else if constexpr (requires { typename T::period; }) {
      return syntax.show(value.count());
    } else {
      return syntax.show(value);
    }
  };
  return {.assign = assign, .show = show, .is_list = OfList<Syntax>};
}

// A setting that nothing reads: it is checked, and kept as text for CONFIG GET and REWRITE.
template <typename Syntax>
SettingType unused(std::string_view initial, const Syntax& syntax) {
  const auto assign = [=](SettingValues& values, const SettingRow& row, Words words) {
    std::string text = syntax.show(parse_words(syntax, words));
    values.unused[&row] = std::move(text);
  };
  const auto show = [=](const SettingValues& values, const SettingRow& row) {
    const auto given = values.unused.find(&row);
    return given == values.unused.end() ? std::string(initial) : given->second;
  };
  return {.assign = assign, .show = show, .is_list = OfList<Syntax>};
}

}  // namespace syntax
}  // namespace aerie

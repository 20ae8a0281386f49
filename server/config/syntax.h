#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/config/settings.h"

// How the values of settings are written. Each syntax has `parse`, which throws a ConfigError in Redis's
// words, and `show`, which gives the text of CONFIG GET. A value is one word where `parse` takes a
// string_view, and a list where it takes Words.
namespace aerie::syntax {

using Words = std::span<const std::string>;

inline constexpr std::int64_t int_max = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int64_t long_max = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void wrong_number_of_arguments();
std::vector<std::string> split_at_spaces(std::string_view text);

struct YesNo {
  static bool parse(std::string_view word);
  static std::string show(bool value) { return value ? "yes" : "no"; }
};

struct Integer {
  std::int64_t min = 0;
  std::int64_t max = int_max;
  std::int64_t parse(std::string_view word) const;
  static std::string show(std::int64_t value) { return std::to_string(value); }
};

// A count with an optional unit: k, m and g are powers of 1000; kb, mb and gb are powers of 1024.
struct Bytes {
  ByteCount min = 0;
  ByteCount max = long_max;
  ByteCount parse(std::string_view word) const;
  static std::string show(ByteCount value) { return std::to_string(value); }
};

// One of `names`, kept as its position among them.
struct Choice {
  std::vector<std::string_view> names;
  std::size_t parse(std::string_view word) const;
  std::string show(std::size_t value) const { return std::string(names[value]); }
};

struct Text {
  static std::string parse(std::string_view word) { return std::string(word); }
  static std::string show(const std::string& value) { return value; }
};

// Text that reaches a system call or a library as a C string.
struct CText : Text {
  static std::string parse(std::string_view word);
};

// A name inside `dir`.
struct FileName {
  std::string_view setting;
  std::string_view noun = "filename";
  bool may_be_empty = false;
  std::string parse(std::string_view word) const;
  static std::string show(const std::string& value) { return value; }
};

struct Locale : Text {
  static std::string parse(std::string_view word);
};

struct Hertz : Integer {
  static std::int64_t parse(std::string_view word);
};

struct BacklogSize : Bytes {
  static ByteCount parse(std::string_view word);
};

struct FileMode {
  static unsigned parse(std::string_view word);
  static std::string show(unsigned value);
};

struct SyslogFacility {
  static int parse(std::string_view word);
  static std::string show(int value);
};

struct BytesOrShare {
  static BytesOrPercent parse(std::string_view word);
  static std::string show(BytesOrPercent value);
};

struct NotifyLetters {
  static NotifyClass parse(std::string_view word);
  static std::string show(NotifyClass value);
};

struct ShutdownFlags {
  static ShutdownFlag parse(Words words);
  static std::string show(ShutdownFlag value);
};

struct BindList {
  static std::vector<BindAddress> parse(Words words);
  static std::string show(const std::vector<BindAddress>& value);
};

struct SaveRules {
  static std::vector<SaveRule> parse(Words words);
  static std::string show(const std::vector<SaveRule>& value);
};

// "host port", or "no one".
struct Primary {
  static std::optional<HostAndPort> parse(Words words);
  static std::string show(const std::optional<HostAndPort>& value);
};

struct Percentiles {
  static std::vector<double> parse(Words words);
  static std::string show(const std::vector<double>& value);
};

// Groups of "class hard soft seconds". Classes that are not named keep what `limits` has.
struct ClassLimits {
  static OutputLimits parse(Words words, OutputLimits limits);
  static std::string show(const OutputLimits& value);
};

struct OomScores : Text {
  static std::string parse(Words words);
};

// Any number of the choice's names.
struct Choices {
  Choice choice;
  std::string parse(Words words) const;
  static std::string show(const std::string& value) { return value; }
};

struct AnyWords : Text {
  static std::string parse(Words words);
};

}  // namespace aerie::syntax

#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace aerie {

// Ends a command that has changed nothing. What it has replied so far is dropped, and this is sent instead.
class CommandError : public std::exception {
 public:
  explicit CommandError(std::string text) : text_(std::move(text)) {}
  const char* what() const noexcept override { return text_.c_str(); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// `text` starts with the error's code, and may hold any bytes.
[[noreturn]] void fail(std::string_view text);

// The error that a command ends with, whatever else it replies. Throwing takes as long as ten commands, so
// the errors that users meet every day are put off: see Call::has_failed().
class DeferredError {
 public:
  explicit DeferredError(bool takes_argument_errors) : takes_argument_errors_(takes_argument_errors) {}

  bool is_set() const { return text_.has_value(); }
  const std::string& text() const { return *text_; }
  // Only the first counts.
  void set(std::string_view text);

  // A handler can safely go on past a bad argument only while it holds no key that it could change.
  bool takes_argument_errors() const { return takes_argument_errors_; }
  void note_opened_key() { takes_argument_errors_ = false; }

 private:
  std::optional<std::string> text_;
  bool takes_argument_errors_;
};

// A user's word as Redis quotes it in errors: up to its first zero byte, and at most `limit` bytes.
constexpr std::string_view excerpt(std::string_view word, std::size_t limit = std::string_view::npos) {
  return word.substr(0, limit).substr(0, word.substr(0, limit).find('\0'));
}

namespace errors {

inline constexpr std::string_view syntax = "ERR syntax error";
inline constexpr std::string_view wrong_type =
    "WRONGTYPE Operation against a key holding the wrong kind of value";
inline constexpr std::string_view not_integer = "ERR value is not an integer or out of range";
inline constexpr std::string_view not_float = "ERR value is not a valid float";
inline constexpr std::string_view not_positive = "ERR value is out of range, must be positive";
inline constexpr std::string_view no_such_key = "ERR no such key";
inline constexpr std::string_view overflow = "ERR increment or decrement would overflow";
inline constexpr std::string_view not_finite = "ERR increment would produce NaN or Infinity";
inline constexpr std::string_view string_too_long =
    "ERR string exceeds maximum allowed size (proto-max-bulk-len)";
inline constexpr std::string_view no_such_database = "ERR DB index is out of range";
inline constexpr std::string_view over_maxmemory = "OOM command not allowed when used memory > 'maxmemory'.";
inline constexpr std::string_view out_of_memory = "OOM the system has no memory left for this command";

std::string wrong_arity(std::string_view command);
// Whether the error tells a client to ask elsewhere, or again.
bool is_redirection(std::string_view error);

}  // namespace errors
}  // namespace aerie

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/numbers.h"
#include "base/text.h"
#include "server/command/errors.h"

namespace aerie {

// A request's words, the command's name first. They last until the command ends.
using Arguments = std::span<const std::string_view>;

// These fail with `error`, or with Redis's usual text.
inline std::int64_t to_integer(std::string_view word, std::string_view error = errors::not_integer) {
  const auto number = parse_integer(word);
  if (!number) fail(error);
  return *number;
}
std::int64_t to_integer(std::string_view word, std::int64_t minimum, std::int64_t maximum,
                        std::string_view error = {});
// Zero or more.
std::int64_t to_count(std::string_view word, std::string_view error = errors::not_positive);
double to_double(std::string_view word, std::string_view error = errors::not_float);
// Beside plain numbers Redis takes whatever strtoull does, such as a leading space or sign.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
long double to_long_double(std::string_view word, std::string_view error = errors::not_float);

// Hands out the words after the command's name, in order. Asking for more than there are is a syntax error.
//
// What it rejects, it puts off if `deferred` takes that, and otherwise it fails. So reject() may return, and
// a bad number is then given as some number within its bounds.
class ArgumentReader {
 public:
  ArgumentReader(Arguments all, std::size_t first, DeferredError* deferred = nullptr)
      : all_(all), next_(first), deferred_(deferred) {}

  void reject(std::string_view error = errors::syntax) const;
  // Also passes over the word, so that a loop over options ends.
  void reject_next() {
    next();
    reject();
  }

  Arguments all() const { return all_; }
  std::size_t position() const { return next_; }
  std::size_t remaining() const { return all_.size() - next_; }
  bool done() const { return next_ == all_.size(); }
  void expect_end() const {
    if (!done()) reject();
  }

  std::string_view peek() const {
    if (done()) fail(errors::syntax);
    return all_[next_];
  }
  std::string_view next() {
    const std::string_view word = peek();
    ++next_;
    return word;
  }
  std::int64_t next_integer(std::string_view error = errors::not_integer) {
    return as_integer(next(), error);
  }
  std::int64_t next_integer(std::int64_t minimum, std::int64_t maximum, std::string_view error = {});
  // Zero or more.
  std::int64_t next_count(std::string_view error = errors::not_positive) {
    return next_integer(0, INT64_MAX, error);
  }
  double next_double(std::string_view error = errors::not_float);
  // For a word that was set aside, because other errors come before its own.
  std::int64_t as_integer(std::string_view word, std::string_view error = errors::not_integer) const {
    const auto number = parse_integer(word);
    if (!number) reject(error);
    return number.value_or(1);
  }
  Arguments take(std::size_t count) {
    if (count > remaining()) fail(errors::syntax);
    next_ += count;
    return all_.subspan(next_ - count, count);
  }
  Arguments rest() { return take(remaining()); }

  // Passes over the next word if it is `keyword` and at least `followed_by` words come after it.
  bool accept(std::string_view keyword, std::size_t followed_by = 0) {
    if (remaining() <= followed_by || !is_keyword(all_[next_], keyword)) return false;
    ++next_;
    return true;
  }

 private:
  Arguments all_;
  std::size_t next_;
  DeferredError* deferred_;
};

// A request that outlives its batch.
class OwnedArguments {
 public:
  OwnedArguments() = default;
  explicit OwnedArguments(Arguments words);
  OwnedArguments(OwnedArguments&&) noexcept = default;
  OwnedArguments& operator=(OwnedArguments&&) noexcept = default;

  Arguments view() const { return words_; }
  std::size_t memory() const { return bytes_.size() + words_.size() * sizeof(std::string_view); }

 private:
  std::vector<char> bytes_;
  std::vector<std::string_view> words_;
};

}  // namespace aerie

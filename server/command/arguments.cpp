#include "server/command/arguments.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/numbers.h"

namespace aerie {

std::int64_t to_integer(std::string_view word, std::int64_t minimum, std::int64_t maximum,
                        std::string_view error) {
  return ArgumentReader({&word, 1}, 0).next_integer(minimum, maximum, error);
}

std::int64_t to_count(std::string_view word, std::string_view error) {
  return ArgumentReader({&word, 1}, 0).next_count(error);
}

double to_double(std::string_view word, std::string_view error) {
  return ArgumentReader({&word, 1}, 0).next_double(error);
}

long double to_long_double(std::string_view word, std::string_view error) {
  const auto number = parse_long_double(word);
  if (!number) fail(error);
  return *number;
}

[[gnu::noinline]] void ArgumentReader::reject(std::string_view error) const {
  if (!deferred_ || !deferred_->takes_argument_errors()) fail(error);
  deferred_->set(error);
}

std::int64_t ArgumentReader::next_integer(std::int64_t minimum, std::int64_t maximum,
                                          std::string_view error) {
  const std::int64_t number = next_integer(error.empty() ? errors::not_integer : error);
  if (number >= minimum && number <= maximum) return number;
  if (error.empty()) {
    reject("ERR value is out of range, value must between " + std::to_string(minimum) + " and " +
           std::to_string(maximum));
  } else {
    reject(error);
  }
  return std::clamp<std::int64_t>(1, minimum, maximum);
}

double ArgumentReader::next_double(std::string_view error) {
  const auto number = parse_double(next());
  if (!number) reject(error);
  return number.value_or(1);
}

OwnedArguments::OwnedArguments(Arguments words) {
  std::size_t size = 0;
  for (const std::string_view word : words) size += word.size();
  bytes_.reserve(size + 1);  // So that even empty words have an address.
  words_.reserve(words.size());
  for (const std::string_view word : words) {
    words_.emplace_back(bytes_.data() + bytes_.size(), word.size());
    bytes_.insert(bytes_.end(), word.begin(), word.end());
  }
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  if (const auto number = parse_integer(text)) {
    return *number < 0 ? std::nullopt : std::optional(static_cast<std::uint64_t>(*number));
  }
  const std::string copy(text);
  char* end = nullptr;
  errno = 0;
  const std::uint64_t number = std::strtoull(copy.c_str(), &end, 10);
  return errno != 0 || copy.empty() || *end != '\0' ? std::nullopt : std::optional(number);
}

}  // namespace aerie

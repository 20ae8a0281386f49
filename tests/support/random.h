#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>

#include "base/random.h"

namespace aerie::test {

// A seed gives the same sequence with every compiler and standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : source_(seed) {}

  std::uint64_t next() { return source_.next(); }
  std::size_t below(std::size_t bound) { return next() % bound; }
  // Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(static_cast<std::size_t>(high - low) + 1));
  }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  const auto& pick(const auto& choices) { return choices[below(std::size(choices))]; }

  std::string bytes(std::size_t length) {
    std::string text(length, '\0');
    for (char& byte : text) byte = static_cast<char>(next());
    return text;
  }

 private:
  aerie::Random source_;
};

}  // namespace aerie::test

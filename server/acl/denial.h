#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace aerie {

// Why a request is not allowed. Of two, the greater has got further, and is the one to report.
struct Denial {
  enum class Reason : std::uint8_t { database, command, key, channel, password, certificate };

  Reason reason = Reason::database;
  // The position of the key, the channel or the database among the request's words, or 0.
  std::size_t word = 0;

  auto operator<=>(const Denial&) const = default;
};

}  // namespace aerie

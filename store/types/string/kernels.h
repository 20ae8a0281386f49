#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bytes.h"

// The loops of bitmaps and HyperLogLogs, in the widest vector instructions that the processor has.
namespace aerie::store::kernels {

std::size_t count_ones(std::string_view bytes);

enum class Logic : std::uint8_t { both, either, differ, first_only, not_first };
// `out` has the size of both, and may be one of them.
void combine(Logic logic, const char* first, const char* second, std::span<char> out);

// A HyperLogLog's registers. Packed, they have six bits each, lowest bit first.
using Registers = std::array<std::uint8_t, 16384>;
using Histogram = std::array<std::size_t, 64>;

void pack_registers(const Registers& registers, char* packed);
Histogram count_registers(const Registers& registers);

// The greatest value that each register has been given. Two neighbours are kept as a shift leaves their
// packed bits, since bytes compare rightly whatever lies below a value, and clearing that would double the
// work:
//
//   | the even register (6) | any (2) |  | 0 (2) | the odd register (6) |
class RegisterMaxima {
 public:
  void raise_all(const char* packed);
  void raise(std::size_t index, std::uint8_t value) {
    bytes_[index] = std::max(bytes_[index], static_cast<std::uint8_t>(index % 2 == 0 ? value << 2 : value));
  }
  Registers values() const;

 private:
  alignas(cache_line) Registers bytes_{};
};

}  // namespace aerie::store::kernels

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// The loops of bitmaps and HyperLogLogs, in the widest vector instructions that the processor has.
namespace aerie::store::kernels {

std::size_t count_ones(std::string_view bytes);

enum class Logic : std::uint8_t { both, either, differ, first_only, not_first };
// `out` has the size of both, and may be one of them.
void combine(Logic logic, const char* first, const char* second, std::span<char> out);

// `packed` has six bits for each register, lowest bit first. The number of registers is a multiple of 64.
void raise_registers(const char* packed, std::span<std::uint8_t> registers);
void pack_registers(std::span<const std::uint8_t> registers, char* packed);
// Adds to counts[value] for each register.
void count_registers(std::span<const std::uint8_t> registers, std::size_t* counts);

}  // namespace aerie::store::kernels

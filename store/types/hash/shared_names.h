#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

// The field names that recur in small hashes, which then keep a number in a name's place. Like the heap, the
// list is one for the process. A name joins it once it has been added to a few hashes, and keeps its number
// at least while anything refers to it. Other names, and all once the list is full, are packed as they are.
namespace aerie::store::shared_names {

using Number = std::uint16_t;
inline constexpr std::size_t max_count = 8192;
inline constexpr std::size_t max_length = 64;

// By number. Lower numbers are given out first.
inline std::array<std::string_view, max_count> names;

// For a field that is being added. A number comes with one reference.
std::optional<Number> share(std::string_view name) noexcept;
void count_reference(Number number, int change) noexcept;

}  // namespace aerie::store::shared_names

#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>
#include <variant>

namespace aerie::store::json {

// It is unsigned only beyond the signed range, and a double is finite.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

inline Number number_of(std::uint64_t value) {
  return value > INT64_MAX ? Number(value) : Number(static_cast<std::int64_t>(value));
}
inline double to_double(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}
// By value, so 1 equals 1.0.
std::partial_ordering compare(Number left, Number right);

enum class Arithmetic : std::uint8_t { add, multiply, power };
// An integer if both are signed integers. Throws a Refusal on overflow.
Number calculate(Number left, Arithmetic operation, Number right);

// As RedisJSON prints it: a double has the fewest digits that give it back, and a point or an exponent.
using NumberText = std::array<char, 32>;
std::string_view print(Number number, NumberText& buffer);

// The choices of JSON.SET's FPHA.
enum class Precision : std::uint8_t { fp16, bf16, fp32, fp64 };
// The shortest decimal that stands for the nearest float of that precision. Throws a Refusal if none is near.
double narrow(double value, Precision precision);

}  // namespace aerie::store::json

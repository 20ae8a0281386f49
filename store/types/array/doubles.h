#pragma once

#include <optional>
#include <string>
#include <string_view>

// Redis keeps some elements as doubles of 62 bits. That shows in its RDB, and in the last digits of AROP.
namespace aerie::store::arrays {

// The element that such a double stands for.
std::string text_of_double(double number);
// The double, if Redis would keep this element as one.
std::optional<double> double_of_text(std::string_view text);

}  // namespace aerie::store::arrays

#include "store/types/vset/projection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace aerie::store::vset {

Projection::Projection(std::size_t inputs, std::size_t outputs)
    : inputs_(inputs), weights_(inputs * outputs) {
  const auto weight = static_cast<float>(1 / std::sqrt(static_cast<double>(inputs)));
  for (std::size_t row = 0; row < outputs; ++row) {
    // A weight is negative if its row and column share an odd number of bits. So each bit of the column
    // repeats all weights before it, with or without a change of sign.
    float* const weights = &weights_[row * inputs];
    weights[0] = weight;
    for (std::size_t bit = 1; bit < inputs; bit *= 2) {
      const float sign = (row & bit) == 0 ? 1.0F : -1.0F;
      for (std::size_t column = bit; column < std::min(2 * bit, inputs); ++column)
        weights[column] = sign * weights[column - bit];
    }
  }
}

Projection::Projection(std::size_t inputs, std::string_view bytes)
    : inputs_(inputs), weights_(bytes.size() / sizeof(float)) {
  std::memcpy(weights_.data(), bytes.data(), bytes.size());
}

// Each row is added up from left to right, which rounds as Redis does. Several go at once, to hide the time
// that an addition takes.
std::vector<float> Projection::apply(std::span<const float> vector) const {
  constexpr std::size_t at_once = 8;
  std::vector<float> result(weights_.size() / inputs_);
  for (std::size_t first = 0; first < result.size(); first += at_once) {
    std::array<const float*, at_once> rows;
    for (std::size_t row = 0; row < at_once; ++row)
      rows[row] = &weights_[std::min(first + row, result.size() - 1) * inputs_];
    std::array<float, at_once> sums{};
    for (std::size_t column = 0; column < inputs_; ++column) {
      for (std::size_t row = 0; row < at_once; ++row) sums[row] += rows[row][column] * vector[column];
    }
    std::copy_n(sums.begin(), std::min(at_once, result.size() - first), &result[first]);
  }
  return result;
}

}  // namespace aerie::store::vset

#include "store/types/vset/space.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "base/bytes.h"
#include "store/types/vset/kernels.h"

namespace aerie::store::vset {
namespace {

constexpr float largest_int8 = 127;

constexpr std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

// Gives the length that the vector had, or 1 for none.
float normalize(std::vector<float>& vector) {
  float squares = 0;
  for (const float component : vector) squares += component * component;
  if (!std::isfinite(squares)) {
    std::fill(vector.begin(), vector.end(), 0.0F);
    return std::numeric_limits<float>::infinity();
  }
  if (squares == 0) return 1;
  const float norm = std::sqrt(squares);
  for (float& component : vector) component /= norm;
  return norm;
}

// Gives the range.
float quantize_to_int8(std::span<const float> unit, char* out) {
  float range = 0;
  for (const float component : unit) range = std::max(range, std::abs(component));
  if (range < 1e-30F) return 0;
  const float factor = largest_int8 / range;
  for (const float component : unit) {
    // As std::round(), which is a call. In a double, adding a half is exact.
    const double scaled = component * factor;
    *out++ = static_cast<char>(static_cast<int>(scaled + std::copysign(0.5, scaled)));
  }
  return range;
}

// A snapshot may hold any floats, so NaN can come up.
float clamped(float distance) {
  if (distance <= 0) return 0;
  return distance < 2 ? distance : 2;
}

}  // namespace

Space::Space(Quantization quantization, std::size_t dimensions)
    : quantization_(quantization), dimensions_(static_cast<std::uint32_t>(dimensions)) {
  constexpr std::array steps{kernels::float_step, kernels::int8_step, kernels::bit_step};
  padded_size_ =
      static_cast<std::uint32_t>(round_up(stored_size(), steps[static_cast<std::size_t>(quantization)]));
}

std::size_t Space::stored_size() const {
  if (quantization_ == Quantization::none) return dimensions() * sizeof(float);
  return quantization_ == Quantization::q8 ? dimensions() : round_up(dimensions(), 64) / 8;
}

Owned<Element> Space::encode(std::span<const float> vector, std::string_view name,
                             std::string_view attributes) const {
  std::vector<float> unit(vector.begin(), vector.end());
  Scale scale{.norm = normalize(unit)};
  std::string bytes(stored_size(), '\0');
  switch (quantization_) {
    case Quantization::none: std::memcpy(bytes.data(), unit.data(), bytes.size()); break;
    case Quantization::q8: scale.range = quantize_to_int8(unit, bytes.data()); break;
    case Quantization::binary:
      for (std::size_t index = 0; index < unit.size(); ++index)
        bytes[index / 8] = static_cast<char>(bytes[index / 8] | (unit[index] > 0) << index % 8);
      break;
  }
  return Element::make(bytes, padded_size_, scale, name, attributes);
}

std::vector<float> Space::decode(const Element& element) const {
  const char* const bytes = element.vector_data();
  const auto [norm, range] = element.scale();
  std::vector<float> vector(dimensions_);
  for (std::size_t index = 0; index < vector.size(); ++index) {
    switch (quantization_) {
      case Quantization::none: vector[index] = load<float>(bytes + index * sizeof(float)) * norm; break;
      case Quantization::q8:
        vector[index] = static_cast<float>(load<std::int8_t>(bytes + index)) * range / largest_int8 * norm;
        break;
      case Quantization::binary:
        vector[index] = load<std::uint8_t>(bytes + index / 8) >> index % 8 & 1 ? 1.0F : -1.0F;
        break;
    }
  }
  return vector;
}

float Space::distance(const Element& a, const Element& b) const {
  const Element* const other = &b;
  float result = 0;
  measure(a, {&other, 1}, &result);
  return result;
}

void Space::measure(const Element& query, std::span<const Element* const> others, float* distances) const {
  const std::size_t count = others.size();
  std::array<const char*, batch_size> addresses;
  for (std::size_t index = 0; index < count; ++index) addresses[index] = others[index]->vector_data();
  const kernels::Vectors vectors(addresses.data(), count);

  switch (quantization_) {
    case Quantization::none:
      kernels::float_products(query.vector_data(), vectors, padded_size_, distances);
      for (std::size_t index = 0; index < count; ++index) distances[index] = clamped(1 - distances[index]);
      break;
    case Quantization::q8: {
      kernels::int8_products(query.vector_data(), vectors, padded_size_, distances);
      const float query_unit = query.scale().range / largest_int8;
      for (std::size_t index = 0; index < count; ++index) {
        const float unit = query_unit * (others[index]->scale().range / largest_int8);
        distances[index] = clamped(1 - distances[index] * unit);
      }
      break;
    }
    case Quantization::binary:
      kernels::differing_bits(query.vector_data(), vectors, padded_size_, distances);
      for (std::size_t index = 0; index < count; ++index)
        distances[index] = clamped(distances[index] * 2 / static_cast<float>(dimensions_));
      break;
  }
}

}  // namespace aerie::store::vset

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "store/types/vset/node.h"

namespace aerie::store::vset {

// Snapshots have these numbers.
enum class Quantization : std::uint8_t { none, q8, binary };

// How the vectors of one set are stored and compared. The stored bytes are those that Redis has.
class Space {
 public:
  static constexpr std::size_t max_dimensions = 65536;
  // The most vectors that measure() takes.
  static constexpr std::size_t batch_size = 64;

  Space() = default;
  Space(Quantization quantization, std::size_t dimensions);

  Quantization quantization() const { return quantization_; }
  std::size_t dimensions() const { return dimensions_; }
  // A vector's bytes in a snapshot, and with the padding that it has in an Element.
  std::size_t stored_size() const;
  std::size_t padded_size() const { return padded_size_; }
  std::string_view stored_vector(const Element& element) const {
    return element.vector().substr(0, stored_size());
  }

  // A vector whose length is not finite has no direction, like one of zeros.
  Owned<Element> encode(std::span<const float> vector, std::string_view name = {},
                        std::string_view attributes = {}) const;
  std::vector<float> decode(const Element& element) const;

  // From 0 for the same direction to 2 for the opposite one, and never NaN.
  float distance(const Element& a, const Element& b) const;
  void measure(const Element& query, std::span<const Element* const> others, float* distances) const;

 private:
  Quantization quantization_ = Quantization::q8;
  std::uint32_t dimensions_ = 0;
  std::uint32_t padded_size_ = 0;
};

}  // namespace aerie::store::vset

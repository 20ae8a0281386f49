#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "store/memory/block.h"

namespace aerie::store::vset {

// The matrix by which REDUCE turns a vector into one of fewer dimensions: a row of floats for each of those.
class Projection {
 public:
  // 64 MB, as from 4,096 dimensions to as many.
  static constexpr std::size_t max_weights = std::size_t{1} << 24;

  // Stands for no projection.
  Projection() = default;
  // The one that Redis makes: the first rows of a Hadamard matrix. It involves no chance.
  Projection(std::size_t inputs, std::size_t outputs);
  // One from a snapshot.
  Projection(std::size_t inputs, std::string_view bytes);

  explicit operator bool() const { return inputs_ > 0; }
  std::size_t inputs() const { return inputs_; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(weights_.data()), weights_.size() * sizeof(float)};
  }
  std::vector<float> apply(std::span<const float> vector) const;

  std::size_t memory() const { return weights_.memory(); }
  void relocate() { weights_.relocate(); }

 private:
  std::size_t inputs_ = 0;
  Block<float> weights_;
};

}  // namespace aerie::store::vset

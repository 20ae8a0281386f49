#include "store/types/cms/count_min.h"

#include <algorithm>
#include <cmath>

#include "base/murmur.h"

namespace aerie::store {
namespace {

constexpr std::size_t counter_size = sizeof(std::uint32_t);

}  // namespace

CountMinSketch::Shape CountMinSketch::Shape::for_error(double error, double probability) {
  // Far past the limits, but still an integer.
  constexpr double huge = 1e18;
  // In single precision, as Redis works it out.
  const double depth = std::log10(static_cast<float>(probability)) / std::log10(0.5F);
  return {static_cast<std::uint64_t>(std::min(std::ceil(2 / error), huge)),
          static_cast<std::uint64_t>(std::clamp(std::ceil(depth), 1.0, huge))};
}

bool CountMinSketch::Shape::is_valid() const {
  return width > 0 && depth > 0 && depth <= max_depth && width <= FlatArrays::max_size / counter_size / depth;
}

void CountMinSketch::init(Shape shape) {
  arrays_.push_back(shape.bytes());
  shape_ = shape;
}

void CountMinSketch::set_head(Shape shape, std::uint64_t total) {
  shape_ = shape;
  total_ = total;
}

std::size_t CountMinSketch::index_of(std::string_view item, std::uint32_t row) const {
  return row * shape_.width + murmur_hash_32(item, row) % static_cast<std::uint32_t>(shape_.width);
}

std::uint32_t CountMinSketch::counter(std::size_t index) const {
  return load<std::uint32_t>(arrays_[0].data() + index * counter_size);
}

std::uint32_t CountMinSketch::estimate(std::string_view item) const {
  std::uint32_t least = max_count;
  for (std::uint32_t row = 0; row < shape_.depth; ++row)
    least = std::min(least, counter(index_of(item, row)));
  return least;
}

std::uint32_t CountMinSketch::add(std::string_view item, std::uint64_t increment) {
  std::uint32_t least = max_count;
  for (std::uint32_t row = 0; row < shape_.depth; ++row) {
    char* const place = arrays_.edit(0, index_of(item, row) * counter_size, counter_size);
    const auto old = load<std::uint32_t>(place);
    const auto count = static_cast<std::uint32_t>(old + std::min<std::uint64_t>(increment, max_count - old));
    put(place, count);
    least = std::min(least, count);
  }
  total_ += increment;
  return least;
}

bool CountMinSketch::assign_sum(std::span<const Source> sources) {
  std::int64_t total = 0;
  for (const Source& source : sources) {
    std::int64_t part = 0;
    if (__builtin_mul_overflow(source.sketch->total_, source.weight, &part) ||
        __builtin_add_overflow(total, part, &total))
      return false;
  }
  if (total < 0) return false;

  const auto sum_at = [&](std::size_t index) {
    __int128_t sum = 0;
    for (const Source& source : sources) sum += __int128_t{source.weight} * source.sketch->counter(index);
    return sum;
  };
  for (std::size_t index = 0; index < shape_.counters(); ++index) {
    if (const __int128_t sum = sum_at(index); sum < 0 || sum > max_count) return false;
  }
  char* const counters = arrays_.fill(0, 0, shape_.bytes());
  for (std::size_t index = 0; index < shape_.counters(); ++index)
    put(counters + index * counter_size, static_cast<std::uint32_t>(sum_at(index)));
  total_ = static_cast<std::uint64_t>(total);
  return true;
}

void CountMinSketch::add_to_digest(Digest& digest) const {
  arrays_.add_to_digest(digest.then(shape_.width).then(total_));
}

}  // namespace aerie::store

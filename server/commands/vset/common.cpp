#include "server/commands/vset/common.h"

#include <cstring>
#include <string>

namespace aerie::vset_commands {

std::vector<float> read_vector(ArgumentReader& args) {
  constexpr std::size_t max_dimensions = store::vset::Space::max_dimensions;
  std::vector<float> vector;
  if (args.accept("fp32", 1)) {
    const std::string_view blob = args.next();
    if (blob.empty() || blob.size() % sizeof(float) != 0 || blob.size() > max_dimensions * sizeof(float))
      fail(invalid_vector);
    vector.resize(blob.size() / sizeof(float));
    std::memcpy(vector.data(), blob.data(), blob.size());
    return vector;
  }
  if (!args.accept("values", 1)) fail(invalid_vector);
  const auto count = static_cast<std::size_t>(to_integer(args.next(), 1, max_dimensions, invalid_vector));
  if (count > args.remaining()) fail(invalid_vector);
  vector.reserve(count);
  for (const std::string_view word : args.take(count))
    vector.push_back(static_cast<float>(to_double(word, invalid_vector)));
  return vector;
}

std::size_t to_beam_width(std::string_view word) {
  return static_cast<std::size_t>(to_integer(word, 1, 1'000'000, "ERR invalid EF"));
}

void fail_dimensions(std::size_t given, const VectorSetObject& set) {
  fail("ERR Vector dimension mismatch - got " + std::to_string(given) + " but set has " +
       std::to_string(set.space().dimensions()));
}

std::vector<float> project(const std::vector<float>& vector, const VectorSetObject& set) {
  if (vector.size() != set.projection().inputs()) {
    fail("ERR Input dimension mismatch for projection - got " + std::to_string(vector.size()) +
         " but projection expects " + std::to_string(set.projection().inputs()));
  }
  return set.projection().apply(vector);
}

}  // namespace aerie::vset_commands

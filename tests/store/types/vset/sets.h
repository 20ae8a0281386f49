#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "store/rdb/payload.h"
#include "store/types/vset/vector_set.h"
#include "tests/support/random.h"

namespace aerie::store::vset {

inline VectorSetObject& object_of(Value& value) { return value.object<VectorSetObject>(); }

inline OwnedValue make_set(Quantization quantization, std::size_t dimensions, std::size_t m) {
  OwnedValue value(Type::vset);
  object_of(value).configure(Space(quantization, dimensions), m, {});
  return value;
}

inline std::vector<float> random_vector(test::Random& random, std::size_t dimensions) {
  std::vector<float> vector(dimensions);
  for (float& component : vector) component = static_cast<float>(random.between(-1000, 1000)) / 100;
  return vector;
}

inline std::string dump(const Value& value) { return std::string(rdb::dump_value(value, false).view()); }

// Adds, moves, removes or labels one of so many names.
inline void change_at_random(VectorSetObject& set, test::Random& random, std::size_t names) {
  const std::string name = "name" + std::to_string(random.below(names));
  const std::size_t choice = random.below(10);
  if (choice < 6 || set.size() < 2) {
    set.put(name, random_vector(random, set.space().dimensions()), std::nullopt, 12);
  } else if (choice < 9) {
    set.erase(name);
  } else {
    set.set_attributes(name, random.bytes(random.below(20)));
  }
}

}  // namespace aerie::store::vset

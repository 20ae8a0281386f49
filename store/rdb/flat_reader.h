#pragma once

#include <cstddef>
#include <cstdint>

#include "store/keyspace/flat_arrays.h"
#include "store/rdb/input.h"

namespace aerie::store::rdb {

// Reads a module's text field into a new one of a value's FlatArrays, in slices even if it is compressed.
class FlatReader {
 public:
  explicit FlatReader(Input& in) : in_(in) {}

  // Refuses a field of another size, before it allocates.
  void start(FlatArrays& arrays, std::uint64_t size);
  bool is_done() const { return done_ == size_; }
  void read_some(FlatArrays& arrays);

 private:
  void expand_some(char* array);

  Input& in_;
  std::size_t size_ = 0;
  std::size_t done_ = 0;
  bool is_compressed_ = false;
  std::uint64_t compressed_left_ = 0;
};

}  // namespace aerie::store::rdb

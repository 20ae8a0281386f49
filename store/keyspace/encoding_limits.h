#pragma once

#include <cstddef>

namespace aerie::store {

// How big a value may grow in its packed form. These are Redis's settings of the same names.
struct EncodingLimits {
  std::size_t hash_max_listpack_entries = 512;
  std::size_t hash_max_listpack_value = 64;
  int list_max_listpack_size = -2;  // A count of items, or -1 to -5 for 4 to 64 KB.
  std::size_t list_compress_depth = 0;
  std::size_t set_max_intset_entries = 512;
  std::size_t set_max_listpack_entries = 128;
  std::size_t set_max_listpack_value = 64;
  std::size_t zset_max_listpack_entries = 128;
  std::size_t zset_max_listpack_value = 64;
  std::size_t hll_sparse_max_bytes = 3000;
  std::size_t stream_node_max_bytes = 4096;
  std::size_t stream_node_max_entries = 100;
};

}  // namespace aerie::store

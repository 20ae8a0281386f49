#pragma once

#include <cstdint>

#include "store/rdb/module_fields.h"

// A vector set's fields, as Redis has them. All are unsigned integers, but for the texts in quotes.
//
//   dimensions, nodes, quantization | M << 8, flags
//   with `has_projection`:  input dimensions, "the matrix"
//   for each node:          "name", with `has_attributes` "attributes", "vector", how many integers follow,
//                           ID, level | node version << 24,
//                           for each layer: links, room for links, each neighbour's ID, and in node version 1
//                             the index and distance of the longest link,
//                           the bits of norm | those of range << 32
namespace aerie::store::vset::layout {

inline constexpr rdb::ModuleId module_id("vectorset", 0);

inline constexpr int m_shift = 8;
inline constexpr std::uint64_t has_projection = 1;
inline constexpr std::uint64_t has_attributes = 2;
inline constexpr int node_version_shift = 24;
// Of one node in one layer.
inline constexpr std::uint64_t max_links = 16384;

}  // namespace aerie::store::vset::layout

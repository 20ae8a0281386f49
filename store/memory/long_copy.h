#pragma once

#include <string_view>

namespace aerie::store {

// Copies a value to its place, from the front, so `from` may lie in the same block at or after `to`.
// A long one bypasses the cache: its place is seldom there, and an ordinary store would first read it in.
void copy_value(char* to, std::string_view from);

}  // namespace aerie::store

#pragma once

#include <new>

namespace aerie::store {

// For tidying that must not fail a change which has already been made.
template <class Tidy>
bool if_memory_allows(Tidy tidy) noexcept {
  try {
    tidy();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace aerie::store

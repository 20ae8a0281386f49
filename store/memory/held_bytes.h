#pragma once

#include <cstddef>
#include <cstdint>

namespace aerie::store {

// Why a value has no more use for some memory that its view still needs.
enum class Cause : std::uint8_t {
  change,    // Something else takes its place, so the process may grow.
  deletion,  // It would have been freed.
};

// Memory that only a snapshot needs.
struct HeldBytes {
  std::size_t& operator[](Cause cause) { return cause == Cause::change ? changed : deleted; }
  std::size_t total() const { return changed + deleted; }
  void operator+=(HeldBytes other) { *this = {changed + other.changed, deleted + other.deleted}; }
  void operator-=(HeldBytes other) { *this = {changed - other.changed, deleted - other.deleted}; }

  std::size_t changed = 0;
  std::size_t deleted = 0;
};

// What all frozen views hold in the heap. Only they change it.
inline HeldBytes held_by_frozen_views;

}  // namespace aerie::store

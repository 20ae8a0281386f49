#pragma once

#include <cstddef>
#include <string_view>

#include "store/keyspace/entry.h"
#include "store/keyspace/frozen_pages.h"

namespace aerie::store {

// A frozen view of a string of more than heap::largest_movable bytes. An entry has no room for a pointer to
// it, so it is found by the address of the bytes.
class FrozenString final : public FrozenPages {
 public:
  explicit FrozenString(std::string_view bytes);
  ~FrozenString() override { dispose(); }

  // Null if these bytes have no view.
  static FrozenString* of(std::string_view bytes) {
    return bytes.size() > heap::largest_movable ? find(bytes.data()) : nullptr;
  }
  // Frees a value's bytes, or leaves them to their view.
  static void release(Entry::Outside bytes, Cause cause) noexcept {
    if (FrozenString* view = of({bytes.data, bytes.size})) return view->adopt_bytes(bytes, cause);
    heap::release(bytes.data, bytes.size);
  }
  void note_move(char* data) noexcept;

  std::size_t size() const { return array().size(); }
  using FrozenPages::pass;
  using FrozenPages::read;

 private:
  static FrozenString* find(const char* data);
  void adopt_bytes(Entry::Outside bytes, Cause cause) noexcept;
  void detach() override;
  bool release_some() override;

  Entry::Outside adopted_{};
};

}  // namespace aerie::store

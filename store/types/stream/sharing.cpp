#include "store/types/stream/sharing.h"

#include <string_view>

#include "store/containers/node_table.h"

namespace aerie::store::streams::sharing {
namespace {

std::string_view key_of(const void* const& block) {
  return {reinterpret_cast<const char*>(&block), sizeof block};
}

struct Share {
  std::string_view key() const { return key_of(block); }
  static std::size_t size() { return sizeof(Share); }

  const void* block;
  Frozen* view;
};

// Unlike a standard hash table it grows with no pause.
NodeTable<Share>& shares() {
  static NodeTable<Share> table;
  return table;
}

}  // namespace

Frozen* detail::find(const void* block) {
  const Share* share = shares()->find(key_of(block));
  return share ? share->view : nullptr;
}

void detail::add(const void* block) {
  shares().put(nullptr, shares()->hash(key_of(block)), sizeof(Share), [&](char* out) {
    put(out, Share{block, copying_for});
  });
  ++count;
}

void remove(const void* block) noexcept {
  const std::uint64_t hash = shares()->hash(key_of(block));
  shares().erase(shares()->find(key_of(block), hash), hash);
  --detail::count;
}

}  // namespace aerie::store::streams::sharing

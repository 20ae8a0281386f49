#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace aerie::store::arrays {

using Index = std::uint64_t;
// So that the length, which is one more, has 64 bits too.
inline constexpr Index max_index = std::numeric_limits<Index>::max() - 1;

// How a Leaf and a Branch both start.
//
// A node has one holder: its parent, or the tree. While the array is frozen it may be shared, which is to
// have a second holder in the view. Nothing at or below a shared node may change.
struct Node {
  bool is_leaf() const { return height == 0; }

  // These two cover all that is below it.
  std::uint64_t count = 0;
  std::size_t memory = 0;
  // The slots in use, and those that there is room for.
  std::uint16_t size = 0;
  std::uint16_t capacity = 0;
  std::uint8_t height = 0;
  bool is_shared = false;

 protected:
  Node() = default;
};

// The bytes of the node itself.
std::size_t own_memory(const Node& node);
// Frees the node, but nothing that it points to.
void free_shell(Node* node) noexcept;
// Lets go of a node, and frees what nobody else holds.
void release(Node* node) noexcept;
// The same, one leaf at a time. True once it is done; until then the node is good only for these two.
bool release_part(Node* node) noexcept;

// A copy that shares the node's children or texts with it.
Node* shallow_copy(const Node& node);
Node* deep_copy(const Node& node);

}  // namespace aerie::store::arrays

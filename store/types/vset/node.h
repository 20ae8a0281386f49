#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "store/memory/heap.h"

// The two halves of a node of the graph. Each is one block in the heap that never changes: another takes its
// place. That is what lets an edit be undone, and a frozen view keep the old one.
namespace aerie::store::vset {

// A node's number. Those of a graph run from 0 without gaps.
using NodeId = std::uint32_t;

struct ReleaseBlock {
  template <class Part>
  void operator()(Part* part) const noexcept {
    heap::release(part, part->size());
  }
};
template <class Part>
using Owned = std::unique_ptr<Part, ReleaseBlock>;

// What turns a stored vector back into the one that was given.
struct Scale {
  // The vector's length. It is stored with length 1.
  float norm = 1;
  // Under Q8, the component that 127 stands for.
  float range = 0;
};

//   | three sizes | scale | the vector, padded with zeros | name | attributes |
class Element {
 public:
  // Of a name, and of attributes.
  static constexpr std::size_t max_text_size = std::size_t{512} << 20;

  // Throws std::length_error if a text is too long.
  static Owned<Element> make(std::string_view vector, std::size_t padded_size, Scale scale,
                             std::string_view name, std::string_view attributes);
  Owned<Element> with_attributes(std::string_view text) const {
    return make(vector(), vector_size_, scale_, name(), text);
  }
  Owned<Element> copy() const { return with_attributes(attributes()); }

  std::size_t size() const { return sizeof *this + vector_size_ + name_size_ + attributes_size_; }
  Scale scale() const { return scale_; }
  const char* vector_data() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view vector() const { return {vector_data(), vector_size_}; }
  std::string_view name() const { return {vector_data() + vector_size_, name_size_}; }
  // Empty if it has none.
  std::string_view attributes() const { return {name().data() + name_size_, attributes_size_}; }

 private:
  Element() = default;

  std::uint32_t vector_size_ = 0;
  std::uint32_t name_size_ = 0;
  std::uint32_t attributes_size_ = 0;
  Scale scale_;
};

// A node's neighbours in each layer from 0 to its level, in ascending order. Every field is 32 bits.
//
//   | level | where each layer's neighbours end | those of layer 0 | those of layer 1 | ... |
class Links {
 public:
  static constexpr std::size_t max_level = 16;

  // `ends` has one item for each layer, and counts from the start of `neighbours`.
  static Owned<Links> make(std::span<const std::uint32_t> ends, std::span<const NodeId> neighbours);
  static Owned<Links> make_empty(std::size_t level);
  Owned<Links> copy() const { return make({ends(), level() + 1}, {neighbours(), count()}); }
  Owned<Links> with(std::size_t layer, NodeId added) const;
  Owned<Links> without(std::size_t layer, NodeId removed) const;
  Owned<Links> without_any(std::size_t layer) const;

  std::size_t size() const { return sizeof(std::uint32_t) * (2 + level() + count()); }
  std::size_t level() const { return level_; }
  // In all layers.
  std::size_t count() const { return ends()[level_]; }
  std::span<const NodeId> in(std::size_t layer) const {
    return {neighbours() + (layer == 0 ? 0 : ends()[layer - 1]), neighbours() + ends()[layer]};
  }
  bool has(std::size_t layer, NodeId node) const {
    return std::binary_search(in(layer).begin(), in(layer).end(), node);
  }

 private:
  Links() = default;

  static Owned<Links> allocate(std::span<const std::uint32_t> ends);
  const NodeId* place_of(std::size_t layer, NodeId node) const;
  Owned<Links> splice(std::size_t layer, const NodeId* place, std::size_t removed,
                      std::span<const NodeId> added) const;
  const std::uint32_t* ends() const { return reinterpret_cast<const std::uint32_t*>(this + 1); }
  const NodeId* neighbours() const { return ends() + level_ + 1; }
  NodeId* neighbours_to_fill() { return reinterpret_cast<NodeId*>(this + 1) + level_ + 1; }

  std::uint32_t level_ = 0;
};

}  // namespace aerie::store::vset

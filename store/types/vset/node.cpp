#include "store/types/vset/node.h"

#include <array>
#include <cstring>
#include <new>
#include <stdexcept>

#include "base/bytes.h"
#include "base/invariant.h"

namespace aerie::store::vset {

Owned<Element> Element::make(std::string_view vector, std::size_t padded_size, Scale scale,
                             std::string_view name, std::string_view attributes) {
  if (std::max(name.size(), attributes.size()) > max_text_size)
    throw std::length_error("an element's name or attributes are longer than 512 MB");
  Element head;
  head.vector_size_ = static_cast<std::uint32_t>(padded_size);
  head.name_size_ = static_cast<std::uint32_t>(name.size());
  head.attributes_size_ = static_cast<std::uint32_t>(attributes.size());
  head.scale_ = scale;

  auto* const block = static_cast<char*>(heap::allocate(head.size()));
  char* const body = block + sizeof head;
  copy_bytes(body, vector);
  std::memset(body + vector.size(), 0, padded_size - vector.size());
  copy_bytes(body + padded_size, name);
  copy_bytes(body + padded_size + name.size(), attributes);
  return Owned<Element>(new (block) Element(head));
}

Owned<Links> Links::allocate(std::span<const std::uint32_t> ends) {
  void* const block = heap::allocate(sizeof(std::uint32_t) * (1 + ends.size() + ends.back()));
  auto* const links = new (block) Links;
  links->level_ = static_cast<std::uint32_t>(ends.size() - 1);
  std::copy(ends.begin(), ends.end(), reinterpret_cast<std::uint32_t*>(links + 1));
  return Owned<Links>(links);
}

Owned<Links> Links::make(std::span<const std::uint32_t> ends, std::span<const NodeId> neighbours) {
  Owned<Links> links = allocate(ends);
  std::copy(neighbours.begin(), neighbours.end(), links->neighbours_to_fill());
  return links;
}

Owned<Links> Links::make_empty(std::size_t level) {
  constexpr std::array<std::uint32_t, max_level + 1> ends{};
  return allocate({ends.data(), level + 1});
}

Owned<Links> Links::with(std::size_t layer, NodeId added) const {
  invariant(layer <= level() && !has(layer, added), "two nodes of a vector set have one link at most");
  return splice(layer, place_of(layer, added), 0, {&added, 1});
}

Owned<Links> Links::without(std::size_t layer, NodeId removed) const {
  invariant(layer <= level() && has(layer, removed), "a link of a vector set goes both ways");
  return splice(layer, place_of(layer, removed), 1, {});
}

Owned<Links> Links::without_any(std::size_t layer) const {
  return splice(layer, in(layer).data(), in(layer).size(), {});
}

const NodeId* Links::place_of(std::size_t layer, NodeId node) const {
  return std::lower_bound(in(layer).data(), in(layer).data() + in(layer).size(), node);
}

Owned<Links> Links::splice(std::size_t layer, const NodeId* place, std::size_t removed,
                           std::span<const NodeId> added) const {
  std::array<std::uint32_t, max_level + 1> new_ends{};
  std::copy_n(ends(), level() + 1, new_ends.begin());
  for (std::size_t index = layer; index <= level(); ++index)
    new_ends[index] = static_cast<std::uint32_t>(new_ends[index] + added.size() - removed);
  Owned<Links> links = allocate({new_ends.data(), level() + 1});

  NodeId* out = std::copy(neighbours(), place, links->neighbours_to_fill());
  out = std::copy(added.begin(), added.end(), out);
  std::copy(place + removed, neighbours() + count(), out);
  return links;
}

}  // namespace aerie::store::vset

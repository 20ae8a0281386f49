#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "store/containers/counted_text.h"
#include "store/memory/heap.h"

namespace aerie::store {

// A member of a large sorted set, in one block of the heap:
//
//   | score in 8 bytes | counted text |
class MemberNode {
 public:
  struct Free {
    void operator()(MemberNode* node) const noexcept { heap::release(node, node->size()); }
  };

  static MemberNode* make(std::string_view member, double score) {
    auto* block = static_cast<char*>(heap::allocate(sizeof score + counted::size_of(member)));
    put(block, score);
    counted::write(block + sizeof score, member);
    return reinterpret_cast<MemberNode*>(block);
  }

  std::string_view key() const { return counted::read(reinterpret_cast<const char*>(this) + sizeof(double)); }
  double score() const { return load<double>(this); }
  void set_score(double score) { put(this, score); }
  std::size_t size() const { return sizeof(double) + counted::size_of(key()); }

  // Asks for as much as a member of usual length takes.
  static void prefetch(const MemberNode* node) {
    prefetch_line(node);
    prefetch_line(node, 28);
  }
};

}  // namespace aerie::store

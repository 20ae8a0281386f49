#pragma once

#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "store/memory/upkeep.h"

namespace aerie {

// A place in the replication stream: the number of bytes that come before it.
using Offset = std::int64_t;

// The latest part of the replication stream. All replicas are sent from this one copy.
//
//   [ full block ][ full block ][ filled | free ]
//   ^start()                             ^end()
class Backlog {
 public:
  static constexpr std::size_t block_size = std::size_t{64} * 1024;

  Offset start() const { return start_; }
  Offset end() const { return end_; }
  // Whether all that follows this place is here.
  bool holds(Offset offset) const { return offset >= start_ && offset <= end_; }
  std::size_t memory() const { return (blocks_.size() + spare_.size()) * block_size; }

  // Throws std::bad_alloc, perhaps after adding a part.
  void append(std::string_view bytes) {
    // An empty view wraps round and takes the slow path, so memcpy never sees a null pointer.
    if (bytes.size() - 1 < space_) [[likely]] {
      put(bytes);
    } else {
      append_across_blocks(bytes);
    }
  }

  // Describes what follows a place that it holds, for writev(), and gives the number of parts filled.
  std::size_t gather(Offset from, std::span<iovec> parts) const;
  // Frees blocks that end at or before this place, but only so many that it is no pause.
  void trim(Offset keep_from);
  // Drops everything, and goes on from this place.
  void restart_at(Offset offset);

 private:
  struct Block : std::array<char, block_size> {
    // Left to malloc, the pages of many blocks would go back all at once, with the last of them.
    ~Block() { store::heap::drop_pages(std::as_writable_bytes(std::span(data(), size()))); }
  };

  void put(std::string_view bytes) {
    std::memcpy(cursor_, bytes.data(), bytes.size());
    cursor_ += bytes.size();
    space_ -= bytes.size();
    end_ += std::ssize(bytes);
  }
  void append_across_blocks(std::string_view bytes);
  void add_block();

  char* cursor_ = nullptr;
  std::size_t space_ = 0;
  Offset end_ = 0;
  Offset start_ = 0;
  int blocks_added_ = 0;
  std::deque<std::unique_ptr<Block>> blocks_;
  // New memory would cost a page fault for every 4 KB.
  std::vector<std::unique_ptr<Block>> spare_;
};

}  // namespace aerie

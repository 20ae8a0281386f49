#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace aerie::protocol {

// Bytes waiting to be sent, in a chain of blocks. Ordinary blocks come from a small per-thread pool, and an
// empty buffer owns none.
//
//   head_                                         tail_
//   [header| sent | unsent ] -> [header| unsent ] -> [header| unsent | room |  past the limit ]
//                                                                    ^cursor_ ^end_
//
// Adding never throws. Past the limit, or when memory runs out, the buffer becomes overflowed(): it drops
// whatever is added until clear(), and what it holds may end in the middle of a reply.
class OutputBuffer {
  struct Block;

 public:
  static constexpr std::size_t block_size = 16 * 1024;
  static constexpr std::size_t unlimited = SIZE_MAX;

  // A place between two bytes. It lasts until bytes are taken out of the buffer, or put in before it.
  class Mark {
    friend class OutputBuffer;
    Block* block_ = nullptr;
    char* at_ = nullptr;
  };

  OutputBuffer() = default;
  OutputBuffer(OutputBuffer&& other) noexcept { swap(other); }
  OutputBuffer& operator=(OutputBuffer&& other) noexcept;
  ~OutputBuffer() { clear(); }

  bool empty() const { return head_ == nullptr; }
  std::size_t size() const { return size_with_free_space_ - free_space(); }
  std::size_t memory() const { return memory_; }
  // The part of memory() that it refers to without owning it.
  std::size_t borrowed() const { return borrowed_; }
  bool overflowed() const { return overflowed_; }

  // The most that size() may be. A buffer that is already past it overflows when more is added.
  void set_limit(std::size_t bytes);
  std::size_t limit() const { return limit_; }

  void append(std::string_view bytes) {
    // An empty view wraps round and takes the slow path, so memcpy never sees a null pointer.
    if (bytes.size() - 1 < free_space()) [[likely]] {
      std::memcpy(cursor_, bytes.data(), bytes.size());
      cursor_ += bytes.size();
    } else {
      append_across_blocks(bytes);
    }
  }

  // Refers to the bytes instead of copying them, and keeps `loan`, which must keep them as they are, until
  // they have been taken out. They count towards the limit and memory() all the same. No mark may be taken
  // just before them in an empty buffer.
  void append(std::string_view bytes, std::shared_ptr<const void> loan);

  // Moves all of another buffer's content, or its overflow, to the end of this one, and clears it.
  void splice(OutputBuffer& other);

  // For formatting in place: write at most room() bytes at cursor(), then advance_to() their end.
  std::size_t free_space() const { return static_cast<std::size_t>(end_ - cursor_); }
  char* cursor() { return cursor_; }
  void advance_to(char* end) { cursor_ = end; }

  // The present end of the content.
  Mark mark() const {
    Mark here;
    here.block_ = tail_;
    here.at_ = cursor_;
    return here;
  }
  static constexpr std::size_t max_insertion = 32;
  // Puts up to max_insertion bytes at a mark, shifting no more than the rest of one block.
  void insert(Mark mark, std::string_view bytes);
  // Drops what was added since a mark. An overflow stays.
  void rewind(Mark mark);
  // The same for a mark that was taken before any overflow, which goes too.
  void discard(Mark mark) {
    overflowed_ = false;
    rewind(mark);
  }

  // Describes the front of the content for writev(), and gives the number of parts filled. The part that
  // reaches `enough` bytes is the last.
  std::size_t gather(std::span<iovec> parts, std::size_t enough = unlimited) const;
  // The part of the content that is in the first block: for short content, usually all of it.
  std::string_view front() const;
  // Drops `count` bytes, at most size(), from the front.
  void consume(std::size_t count);
  // Gives the whole content, and clears. This alone can throw std::bad_alloc.
  std::string take();
  // Drops the content and the overflow, and keeps the limit.
  void clear();

 private:
  void append_across_blocks(std::string_view bytes);
  bool admit(std::size_t count);
  void overflow();
  Block* add_block(Block* after, std::size_t capacity);
  void drop_head();
  void release(Block* block);
  std::string_view content(const Block& block) const;
  void close_tail();
  void open_tail();
  void swap(OutputBuffer& other) noexcept;

  char* cursor_ = nullptr;
  char* end_ = nullptr;
  std::size_t size_with_free_space_ =
      0;  // Counts the room as filled, so that adding only has to move cursor_.
  Block* head_ = nullptr;
  Block* tail_ = nullptr;
  std::size_t memory_ = 0;
  std::size_t borrowed_ = 0;
  std::size_t limit_ = unlimited;
  bool overflowed_ = false;
};

}  // namespace aerie::protocol

#include "protocol/output_buffer.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "base/invariant.h"

namespace aerie::protocol {

// The bytes follow the header, unless they are borrowed. Between close_tail() and open_tail() every block's
// `end` is true; at other times the tail's is cursor_.
struct OutputBuffer::Block {
  Block* next;
  char* begin;
  char* end;
  char* limit;
  std::size_t footprint;
  std::shared_ptr<const void> loan;

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
  std::size_t spare() const { return static_cast<std::size_t>(limit - end); }

  // Adds as much as fits, and gives the rest.
  std::string_view fill(std::string_view bytes) {
    const std::size_t count = std::min(bytes.size(), spare());
    end = std::copy_n(bytes.data(), count, end);
    return bytes.substr(count);
  }
};

namespace {

// A big reply goes back to the allocator in pieces of this size while it is sent.
constexpr std::size_t largest_block = 1024 * 1024;
constexpr std::size_t smallest_block = 512;
// Copying this much is cheaper than leaving a block nearly empty.
constexpr std::size_t copied_splice = 4096;

class BlockPool {
 public:
  void* take(std::size_t size) {
    if (size != OutputBuffer::block_size) return ::operator new(size, std::nothrow);
    void* block = count_ > 0 ? spare_[--count_] : ::operator new(size, std::nothrow);
    in_use_ += block != nullptr;
    return block;
  }

  void give(void* block, std::size_t size) {
    in_use_ -= size == OutputBuffer::block_size;
    if (size == OutputBuffer::block_size && count_ < spare_.size()) {
      spare_[count_++] = block;
    } else {
      ::operator delete(block);
    }
  }

  // More blocks are in use than it could take back, as when a message goes to thousands of subscribers.
  bool is_strained() const { return in_use_ >= std::ssize(spare_); }

 private:
  std::array<void*, 256> spare_{};
  std::ptrdiff_t in_use_ = 0;
  std::size_t count_ = 0;
};

constinit thread_local BlockPool pool;

}  // namespace

OutputBuffer& OutputBuffer::operator=(OutputBuffer&& other) noexcept {
  OutputBuffer(std::move(other)).swap(*this);
  return *this;
}

void OutputBuffer::set_limit(std::size_t bytes) {
  close_tail();
  limit_ = bytes;
  open_tail();
}

[[gnu::noinline]] void OutputBuffer::append_across_blocks(std::string_view bytes) {
  if (bytes.empty() || !admit(bytes.size())) return;
  close_tail();
  while (!bytes.empty()) {
    if (tail_ == nullptr || tail_->spare() == 0) {
      std::size_t minimum = block_size;
      if (pool.is_strained()) minimum = std::clamp(4 * size_with_free_space_, smallest_block, block_size);
      // Often only a line end and a header lie between two loans.
      if (tail_ != nullptr && tail_->loan) minimum = smallest_block;
      if (add_block(tail_, std::clamp(bytes.size(), minimum - sizeof(Block), largest_block)) == nullptr)
        break;
    }
    const std::string_view rest = tail_->fill(bytes);
    size_with_free_space_ += bytes.size() - rest.size();
    bytes = rest;
  }
  open_tail();
}

void OutputBuffer::append(std::string_view bytes, std::shared_ptr<const void> loan) {
  if (bytes.empty() || !admit(bytes.size())) return;
  close_tail();
  if (Block* block = add_block(tail_, 0)) {
    // It has no room, so nothing writes to it.
    block->begin = const_cast<char*>(bytes.data());
    block->end = block->limit = block->begin + bytes.size();
    block->footprint += bytes.size();
    block->loan = std::move(loan);
    memory_ += bytes.size();
    borrowed_ += bytes.size();
    size_with_free_space_ += bytes.size();
  }
  open_tail();
}

void OutputBuffer::splice(OutputBuffer& other) {
  if (other.overflowed_) {
    overflow();
  } else if (!empty() && other.size() <= copied_splice) {
    for (const Block* block = other.head_; block != nullptr; block = block->next)
      append(other.content(*block));
  } else if (!other.empty() && admit(other.size())) {
    close_tail();
    other.close_tail();
    (empty() ? head_ : tail_->next) = std::exchange(other.head_, nullptr);
    tail_ = other.tail_;
    size_with_free_space_ += other.size_with_free_space_;
    memory_ += std::exchange(other.memory_, 0);
    borrowed_ += std::exchange(other.borrowed_, 0);
    open_tail();
  }
  other.clear();
}

void OutputBuffer::insert(Mark mark, std::string_view bytes) {
  invariant(bytes.size() <= max_insertion, "a deferred header is short");
  if (mark.block_ == tail_ && mark.at_ == cursor_) return append(bytes);
  if (!admit(bytes.size())) return;
  close_tail();
  Block* block = mark.block_ != nullptr ? mark.block_ : head_;
  char* const at = mark.block_ != nullptr ? mark.at_ : head_->begin;

  // Think of the block as having room for `bytes`. What would then lie past its limit goes to a new block.
  std::string_view shifted(at, block->end);
  const std::size_t added = bytes.size();
  if (added > block->spare()) {
    Block* extra = add_block(block, block == tail_ ? block_size - sizeof(Block) : max_insertion);
    if (extra == nullptr) return open_tail();
    const auto fits = static_cast<std::size_t>(block->limit - at);
    const std::size_t bytes_kept = std::min(bytes.size(), fits);
    extra->fill(bytes.substr(bytes_kept));
    extra->fill(shifted.substr(fits - bytes_kept));
    bytes = bytes.substr(0, bytes_kept);
    shifted = shifted.substr(0, fits - bytes_kept);
  }
  std::memmove(at + bytes.size(), shifted.data(), shifted.size());
  block->end = std::copy(bytes.begin(), bytes.end(), at) + shifted.size();
  size_with_free_space_ += added;
  open_tail();
}

void OutputBuffer::rewind(Mark mark) {
  close_tail();
  Block*& link = mark.block_ != nullptr ? mark.block_->next : head_;
  while (link != nullptr) release(std::exchange(link, link->next));
  tail_ = mark.block_;
  if (tail_ != nullptr)
    size_with_free_space_ -= static_cast<std::size_t>(std::exchange(tail_->end, mark.at_) - mark.at_);
  open_tail();
}

std::size_t OutputBuffer::gather(std::span<iovec> parts, std::size_t enough) const {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const Block* block = head_; block != nullptr && count < parts.size() && bytes < enough;
       block = block->next) {
    parts[count++] = {block->begin, content(*block).size()};
    bytes += content(*block).size();
  }
  return count;
}

std::string_view OutputBuffer::front() const { return empty() ? std::string_view() : content(*head_); }

void OutputBuffer::consume(std::size_t count) {
  invariant(count <= size(), "no more is sent than there is");
  close_tail();
  while (head_ != nullptr && count >= head_->size()) {
    count -= head_->size();
    drop_head();
  }
  if (head_ != nullptr) head_->begin += count;
  size_with_free_space_ -= count;
  open_tail();
}

std::string OutputBuffer::take() {
  std::string whole;
  whole.reserve(size());
  for (const Block* block = head_; block != nullptr; block = block->next) whole += content(*block);
  clear();
  return whole;
}

void OutputBuffer::clear() {
  while (head_ != nullptr) drop_head();
  tail_ = nullptr;
  cursor_ = end_ = nullptr;
  size_with_free_space_ = 0;
  overflowed_ = false;
}

bool OutputBuffer::admit(std::size_t count) {
  if (count > limit_ || size() > limit_ - count) overflow();
  return !overflowed_;
}

void OutputBuffer::overflow() {
  overflowed_ = true;
  close_tail();
}

OutputBuffer::Block* OutputBuffer::add_block(Block* after, std::size_t capacity) {
  void* memory = pool.take(sizeof(Block) + capacity);
  if (memory == nullptr) {
    overflowed_ = true;
    return nullptr;
  }
  char* bytes = static_cast<char*>(memory) + sizeof(Block);
  Block*& link = after != nullptr ? after->next : head_;
  link = new (memory) Block{link, bytes, bytes, bytes + capacity, sizeof(Block) + capacity};
  if (after == tail_) tail_ = link;
  memory_ += link->footprint;
  return link;
}

void OutputBuffer::drop_head() {
  release(std::exchange(head_, head_->next));
  if (head_ == nullptr) tail_ = nullptr;
}

void OutputBuffer::release(Block* block) {
  size_with_free_space_ -= block->size();
  memory_ -= block->footprint;
  const std::size_t allocated = block->loan ? sizeof(Block) : block->footprint;
  borrowed_ -= block->footprint - allocated;
  std::destroy_at(block);
  pool.give(block, allocated);
}

std::string_view OutputBuffer::content(const Block& block) const {
  return {block.begin, &block == tail_ ? cursor_ : block.end};
}

void OutputBuffer::close_tail() {
  size_with_free_space_ -= free_space();
  end_ = cursor_;
  if (tail_ != nullptr) tail_->end = cursor_;
}

void OutputBuffer::open_tail() {
  cursor_ = end_ = tail_ != nullptr ? tail_->end : nullptr;
  if (tail_ == nullptr || overflowed_ || size_with_free_space_ >= limit_) return;
  end_ += std::min(tail_->spare(), limit_ - size_with_free_space_);
  size_with_free_space_ += free_space();
}

void OutputBuffer::swap(OutputBuffer& other) noexcept {
  std::swap(cursor_, other.cursor_);
  std::swap(end_, other.end_);
  std::swap(size_with_free_space_, other.size_with_free_space_);
  std::swap(head_, other.head_);
  std::swap(tail_, other.tail_);
  std::swap(memory_, other.memory_);
  std::swap(borrowed_, other.borrowed_);
  std::swap(limit_, other.limit_);
  std::swap(overflowed_, other.overflowed_);
}

}  // namespace aerie::protocol

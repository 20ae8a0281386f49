#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "base/invariant.h"
#include "base/units.h"
#include "server/persistence/disk.h"

namespace aerie {

// Stands in for the file of a full sync. It is appended to, and then read once from start to end, which frees
// it as the data that it becomes grows.
class MemoryFile final : public File {
 public:
  std::uint64_t size() const override { return size_; }

  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    invariant(offset >= start_, "a snapshot in memory is read only once");
    for (; !blocks_.empty() && offset - start_ >= block_size; start_ += block_size) blocks_.pop_front();
    std::size_t done = 0;
    for (std::uint64_t at = offset; done < buffer.size() && at < size_; at = offset + done)
      done += blocks_[(at - start_) / block_size].copy(buffer.data() + done, buffer.size() - done,
                                                       at % block_size);
    return done;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    invariant(offset == size_, "a snapshot in memory is only appended to");
    while (!bytes.empty()) {
      if (size_ % block_size == 0) blocks_.emplace_back().reserve(block_size);
      const std::string_view part = bytes.substr(0, block_size - size_ % block_size);
      blocks_.back() += part;
      size_ += part.size();
      bytes.remove_prefix(part.size());
    }
  }

  void truncate(std::uint64_t /*size*/) override {
    fail_invariant("a snapshot in memory is only appended to");
  }
  void sync() override {}
  void start_writeback() override {}
  void drop_cache(std::uint64_t /*offset*/, std::uint64_t /*count*/) override {}

 private:
  // So big that malloc maps each alone, and gives it back to the system at once.
  static constexpr ByteCount block_size = 32 * mebibyte;

  mutable std::deque<std::string> blocks_;
  // Of the first block.
  mutable std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace aerie

#pragma once

#include <array>
#include <cstddef>
#include <limits>

namespace aerie {

// The memory of one interpreter: counted, limited, and with small blocks recycled. Lua's collector frees
// blocks by the hundred and scripts take them back one by one, which overflows malloc's own small cache.
//
// A spare block's first bytes point to the next spare block of its size class.
class LuaHeap {
 public:
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max() / 2;

  LuaHeap() = default;
  LuaHeap(const LuaHeap&) = delete;
  LuaHeap& operator=(const LuaHeap&) = delete;
  ~LuaHeap();

  // The contract of lua_Alloc: a new size of zero frees, and only growth can be refused.
  void* resize(void* block, std::size_t old_size, std::size_t new_size);

  std::size_t used() const { return used_; }
  void set_limit(std::size_t bytes) { limit_ = bytes; }

 private:
  struct Spare {
    Spare* next;
  };
  static constexpr std::size_t class_step = 8;
  static constexpr std::size_t largest_small_block = 640;  // The nodes of a table with 16 fields.
  static constexpr std::size_t max_spare_bytes = 256 << 10;

  static constexpr std::size_t class_of(std::size_t size) { return (size + class_step - 1) / class_step; }
  void* take(std::size_t size);
  void give_back(void* block, std::size_t size);

  std::array<Spare*, largest_small_block / class_step + 1> spares_{};
  std::size_t spare_bytes_ = 0;
  std::size_t used_ = 0;
  std::size_t limit_ = unlimited;
};

}  // namespace aerie

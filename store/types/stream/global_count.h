#pragma once

#include <cstddef>
#include <utility>

namespace aerie::store::streams {

// A count that is also part of a total for the whole process, one for each Tag. A snapshot chooses its format
// by the totals.
template <class Tag>
class GlobalCount {
 public:
  GlobalCount() = default;
  GlobalCount(const GlobalCount& other) { set(other.count_); }
  GlobalCount(GlobalCount&& other) noexcept : count_(std::exchange(other.count_, 0)) {}
  ~GlobalCount() { set(0); }

  static std::size_t total() { return total_; }
  std::size_t count() const { return count_; }
  void set(std::size_t count) noexcept { total_ += count - std::exchange(count_, count); }
  void operator++() noexcept { set(count_ + 1); }
  void operator--() noexcept { set(count_ - 1); }

 private:
  static inline std::size_t total_ = 0;
  std::size_t count_ = 0;
};

}  // namespace aerie::store::streams

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "admin/common/report.h"

namespace aerie::admin {

struct Tally {
  void add(const Tally& other) {
    count += other.count;
    bytes += other.bytes;
  }

  std::uint64_t count = 0;
  ByteCount bytes = 0;
};

// Adds up keys by what comes before their first separator.
//
// When it has `max_prefixes`, it forgets the half with the fewest bytes, so that a heavy prefix is still
// found if it comes late. A prefix that comes back after that starts again from zero.
class PrefixTally {
 public:
  static constexpr std::size_t max_prefixes = 10'000;
  // A key with no separator within this many bytes has no prefix.
  static constexpr std::size_t max_prefix_size = 64;

  explicit PrefixTally(std::string separator) : separator_(std::move(separator)) {}

  void add(std::string_view key, ByteCount bytes);
  // If not, the figure of a prefix may be too low, and that of the others as much too high.
  bool is_exact() const { return forgotten_.count == 0; }
  // The `top` with the most bytes, and then one row for all the others.
  Table table(std::string name, std::string count_column, std::size_t top) const;

 private:
  void forget_lighter_half();

  std::string separator_;
  std::map<std::string, Tally, std::less<>> prefixes_;
  Tally forgotten_;
};

}  // namespace aerie::admin

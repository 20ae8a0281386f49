#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "store/keyspace/encoding_limits.h"
#include "store/types/string/kernels.h"
#include "store/types/string/string.h"

namespace aerie::store {

// A view of a string as a HyperLogLog of 16,384 registers, in Redis's layout:
//
//   | "HYLL" | 0 if dense, 1 if sparse | unused (3) | last count (8), stale if its top bit is set | body |
//
// A dense body is six bits a register, lowest bit first. A sparse one is runs of equal registers, where each
// number is stored less one:
//
//   00llllll            up to 64 zeros
//   01llllll llllllll   up to 16,384 zeros
//   1vvvvvll            up to 4 registers, of a value up to 32
//
// Any bytes can be stored as a string, so nothing else may be called until check() has found them sound.
class HyperLogLog {
 public:
  static constexpr Type type = Type::string;
  static constexpr std::size_t register_count = std::tuple_size_v<kernels::Registers>;

  enum class Validity : std::uint8_t { valid, foreign, damaged };

  // The union of some HyperLogLogs.
  struct Union {
    std::int64_t count() const;

    kernels::RegisterMaxima registers;
    bool has_dense_part = false;
  };

  HyperLogLog(Value& value, const EncodingLimits& limits)
      : value_(value), string_(value, limits), sparse_limit_(limits.hll_sparse_max_bytes) {}

  // One that has seen nothing.
  static std::string_view empty();

  Validity check() const;
  bool is_dense() const;

  // Whether a register changed.
  bool add(std::string_view element);
  void add_to(Union& all) const;
  // It stays sparse if all the parts were, and it fits.
  void assign(const Union& all);

  std::optional<std::int64_t> cached_count() const;
  // Counts, and caches the result.
  std::int64_t recount();

 private:
  std::string_view body() const;
  void assign_body(bool dense, std::string_view body);
  void make_dense();
  bool raise_dense(std::size_t index, std::uint8_t value);
  bool raise_sparse(std::size_t index, std::uint8_t value);

  Value& value_;
  String string_;
  std::size_t sparse_limit_;
};

}  // namespace aerie::store

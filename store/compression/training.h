#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "store/compression/zstd.h"

namespace aerie::store::zstd {

// Copies of values, or of the starts of long ones.
class Samples {
 public:
  static constexpr std::size_t max_bytes = std::size_t{2} * 1024 * 1024;

  Samples() = default;
  Samples(Samples&&) noexcept = default;
  Samples& operator=(Samples&&) noexcept = default;
  ~Samples();

  void add(std::string_view text);
  std::size_t bytes() const { return for_training_.bytes.size() + for_judging_.bytes.size(); }
  bool is_full() const { return bytes() >= max_bytes; }

  // A dictionary that does clearly better on such values than `current`, or null. It takes some 30 ms, on any
  // thread.
  std::shared_ptr<const Encoding> train(const Encoding& current) const;

 private:
  struct Texts {
    std::size_t compressed_size(const Encoding& encoding) const;

    std::string bytes;
    std::vector<std::size_t> sizes;
  };

  Texts for_training_;
  Texts for_judging_;
};

}  // namespace aerie::store::zstd

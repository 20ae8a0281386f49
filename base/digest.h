#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace aerie {

// SHA-1, as 40 hexadecimal digits.
std::string sha1_hex(std::string_view bytes);

// A fingerprint that is built up from parts. That of nothing is all zeros.
class Digest {
 public:
  // Where the order matters.
  Digest& then(std::string_view bytes);
  Digest& then(std::uint64_t number) { return then(std::to_string(number)); }
  Digest& then(const Digest& other) { return then(other.view()); }
  Digest& then_expiry(Expiry expiry) {
    return then(static_cast<std::uint64_t>(expiry.value_or(Time()).time_since_epoch().count()));
  }
  // Where it does not. No two that are joined may be equal.
  void join(const Digest& other);
  // 40 digits.
  std::string hex() const;

 private:
  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  std::array<unsigned char, 20> bytes_{};
};

}  // namespace aerie

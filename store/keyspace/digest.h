#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/keyspace.h"
#include "store/keyspace/value.h"

namespace aerie {

// A fingerprint of content, the same whatever its encoding and history. That of nothing is all zeros.
class Digest {
 public:
  // Where the order matters.
  Digest& then(std::string_view bytes);
  Digest& then(std::uint64_t number) { return then(std::to_string(number)); }
  Digest& then(const Digest& other) { return then(other.view()); }
  // Where it does not. No two that are joined may be equal.
  void join(const Digest& other);

  // 40 digits.
  std::string hex() const;

 private:
  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  std::array<unsigned char, 20> bytes_{};
};

// Covers the type, the content and expiry times; of a stream also its last ID, groups and pending entries.
Digest digest_of(const store::Value& value, const store::EncodingLimits& limits);
// Keys that have expired count until they are removed.
Digest digest_of(const store::Keyspace& keyspace, const store::EncodingLimits& limits);

}  // namespace aerie

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "base/units.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/keyspace.h"

namespace aerie::admin {

// A database of Aerie's, into which sampled keys are loaded to see what they take.
class SampleStore {
 public:
  explicit SampleStore(const store::EncodingLimits& limits);
  ~SampleStore();

  bool contains(std::string_view key) const { return keyspace_[0].find(key) != nullptr; }
  // Gives the cause if Aerie cannot load the DUMP payload.
  std::optional<std::string> add(std::string_view key, std::string_view payload, Expiry expiry);
  // As `used_memory` counts it, the table included.
  ByteCount memory() const;

 private:
  store::EncodingLimits limits_;
  store::Keyspace keyspace_;
  ByteCount used_before_;
};

}  // namespace aerie::admin

#pragma once

#include <cstdint>
#include <string>

#include "server/persistence/snapshots.h"

namespace aerie {

struct LoadResult {
  // Empty if all went well. It names the file, the cause and the offset.
  std::string error;
  AuxFields fields;
  std::uint64_t keys_loaded = 0;
  // Left out, without a DEL for replicas.
  std::uint64_t keys_expired = 0;
};

// The reading of some files into the dataset, in steps of about 100 microseconds.
class Load {
 public:
  virtual ~Load() = default;

  // False once the data is in place. Throws a std::exception that tells what is wrong.
  virtual bool step() = 0;
  virtual std::uint64_t total_bytes() const = 0;
  virtual std::uint64_t loaded_bytes() const = 0;
  // Before the end, what is known so far.
  virtual LoadResult result() const = 0;
};

}  // namespace aerie

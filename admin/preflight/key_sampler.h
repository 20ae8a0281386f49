#pragma once

#include <chrono>
#include <cstdint>

#include "admin/preflight/survey.h"

namespace aerie::admin {

struct SampleLimits {
  static constexpr std::uint64_t highest_max_keys = 100'000'000;

  // Shared among the databases by their sizes.
  std::uint64_t max_keys = 10'000;
  std::chrono::seconds max_time{60};
  // After each round trip.
  std::chrono::milliseconds pause{10};
};

// Reads the first keys that SCAN gives in each database, which come in the order of their hashes and so are a
// fair sample. Reports the types that Aerie lacks, and the memory that it would need for all keys.
// `info` is the source's INFO, or empty if that is refused.
void sample_keys(Survey& survey, const InfoReply& info, const SampleLimits& limits);

}  // namespace aerie::admin

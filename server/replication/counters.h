#pragma once

#include <cstdint>

namespace aerie {

// What CONFIG RESETSTAT resets, under INFO's names.
struct ReplicationCounters {
  std::uint64_t total_net_repl_input_bytes = 0;
  std::uint64_t total_net_repl_output_bytes = 0;
  std::uint64_t sync_full = 0;
  std::uint64_t sync_partial_ok = 0;
  std::uint64_t sync_partial_err = 0;
  std::uint64_t unexpected_error_replies = 0;
};

}  // namespace aerie

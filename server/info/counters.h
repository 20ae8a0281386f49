#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace aerie {

// The biggest buffers of any one client.
struct BufferPeak {
  std::size_t input = 0;
  std::size_t output = 0;
};

// What CONFIG RESETSTAT resets, under INFO's names.
struct Counters {
  // Scripts can make up error codes. Those past this many go uncounted.
  static constexpr std::size_t max_error_codes = 128;

  std::uint64_t total_commands_processed = 0;
  // Inside transactions and scripts, whose own time includes it.
  std::chrono::nanoseconds time_in_inner_commands{0};
  std::uint64_t keyspace_hits = 0;
  std::uint64_t keyspace_misses = 0;
  std::uint64_t total_error_replies = 0;
  std::map<std::string, std::uint64_t, std::less<>> errors_by_code;

  std::uint64_t expired_keys = 0;
  std::uint64_t expired_subkeys = 0;
  std::uint64_t expired_keys_active = 0;
  std::uint64_t expired_subkeys_active = 0;
  std::chrono::nanoseconds time_in_active_expiry{0};
  std::uint64_t evicted_keys = 0;

  std::uint64_t total_connections_received = 0;
  std::uint64_t rejected_connections = 0;
  std::uint64_t evicted_clients = 0;
  std::uint64_t total_net_input_bytes = 0;
  std::uint64_t total_net_output_bytes = 0;
  std::uint64_t total_reads_processed = 0;
  std::uint64_t total_writes_processed = 0;
  std::uint64_t client_query_buffer_limit_disconnections = 0;
  std::uint64_t client_output_buffer_limit_disconnections = 0;
  // Within the present second.
  BufferPeak buffer_peak;
};

}  // namespace aerie

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// What the process may use of the machine, and what it does use.
namespace aerie {

// Descriptors that are not clients': listeners, the log, data files.
inline constexpr std::uint32_t reserved_descriptors = 32;

// Raises the limit on open files towards what `maxclients` needs, and never lowers it. Returns how many of
// those clients fit, which is 0 if the limit does not even cover the reserve.
std::uint32_t raise_descriptor_limit(std::uint32_t maxclients);

// The event loop capacity for that many clients, with slack for inherited descriptors and refused
// connections.
constexpr std::size_t loop_capacity_for(std::uint32_t maxclients) {
  return std::size_t{maxclients} + 4 * std::size_t{reserved_descriptors};
}

// For the whole process and its children, whatever the system's mode and whatever madvise() asks for later.
// Throws std::system_error.
void disable_huge_pages();

// 0 if it cannot be read.
std::size_t resident_bytes();
std::size_t system_memory_bytes();

struct CpuTime {
  std::chrono::microseconds user;
  std::chrono::microseconds system;
};

CpuTime process_cpu_time();
CpuTime thread_cpu_time();

}  // namespace aerie

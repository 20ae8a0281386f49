#include "server/process/resources.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "eventloop/file_descriptor.h"
#include "server/process/log.h"

namespace aerie {
namespace {

std::size_t pages_to_bytes(std::size_t pages) {
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

CpuTime cpu_time(int who) {
  rusage usage{};
  getrusage(who, &usage);
  const auto convert = [](timeval time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  };
  return {.user = convert(usage.ru_utime), .system = convert(usage.ru_stime)};
}

}  // namespace

std::uint32_t raise_descriptor_limit(std::uint32_t maxclients) {
  const rlim_t wanted = rlim_t{maxclients} + reserved_descriptors;
  rlimit current{};
  eventloop::checked(getrlimit(RLIMIT_NOFILE, &current), "getrlimit");
  if (current.rlim_cur >= wanted) return maxclients;

  // Only a privileged process can pass the hard limit. Any other goes up to it.
  for (const rlim_t limit : {wanted, std::min(wanted, current.rlim_max)}) {
    const rlimit raised{.rlim_cur = limit, .rlim_max = std::max(limit, current.rlim_max)};
    if (limit == current.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) != 0) continue;
    log::notice("Increased maximum number of open files to {} (it was originally set to {}).", limit,
                current.rlim_cur);
    current = raised;
    break;
  }
  return static_cast<std::uint32_t>(std::max<rlim_t>(current.rlim_cur, reserved_descriptors) -
                                    reserved_descriptors);
}

void disable_huge_pages() {
  eventloop::checked(prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L), "cannot turn huge pages off");
}

std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return pages_to_bytes(resident_pages);
}

std::size_t system_memory_bytes() { return pages_to_bytes(sysconf(_SC_PHYS_PAGES)); }

CpuTime process_cpu_time() { return cpu_time(RUSAGE_SELF); }
CpuTime thread_cpu_time() { return cpu_time(RUSAGE_THREAD); }

}  // namespace aerie

#pragma once

#include <cstddef>

#include "server/engine/clock.h"
#include "server/engine/sessions.h"
#include "store/keyspace.h"
#include "store/memory/upkeep.h"

namespace aerie {

struct MemoryReport {
  store::heap::Usage heap;
  std::size_t startup = 0;
  std::size_t peak = 0;
  store::Time peak_time;
  std::size_t resident = 0;
  // Buffers, which are not in the heap.
  std::size_t normal_clients = 0;
  std::size_t replicas = 0;
  // The part of `heap.used` that is neither keys nor values.
  std::size_t overhead = 0;
  std::size_t keys = 0;

  std::size_t dataset() const { return heap.used - overhead; }
};

// Where the memory is, for INFO and MEMORY.
class MemoryMeter {
 public:
  MemoryMeter(const store::Keyspace& keyspace, const Sessions& sessions, const Clock& clock);

  void note_peak();
  MemoryReport report();

 private:
  const store::Keyspace& keyspace_;
  const Sessions& sessions_;
  const Clock& clock_;
  std::size_t startup_;
  std::size_t peak_;
  store::Time peak_time_;
};

// What the session and its connection hold.
std::size_t memory_of(const Session& session);

// 0 if `whole` is.
inline double ratio(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline std::ptrdiff_t excess(std::size_t a, std::size_t b) { return static_cast<std::ptrdiff_t>(a - b); }

}  // namespace aerie
